"""When work came, from each source that can say so."""

import json

import pytest
from downloads import NEWER, PENALTY, RIGHT, collect, current, download, lateness, table, worksheet

from autograder.classroom.intake.lateness import Lateness
from autograder.classroom.intake.ledger import Ledger
from autograder.errors import InputError

ANA = "Ana Kim_7_assignsubmission_file/start.ipynb"
PUNCTUAL = 7, "Ana Kim", "Sunday, 20 December 2020, 3:00 PM"
LATE = 7, "Ana Kim", "Tuesday, 22 December 2020, 8:00 AM"


@pytest.mark.parametrize("option", ["--roster", "--times"])
def test_moodles_times_come_from_the_worksheet_alone(course, tmp_path, option):
    source = download(tmp_path, {ANA: RIGHT})
    assert "Ana_Kim: The work may be late" in collect(course, source, *PENALTY)
    assert lateness(course, "Ana_Kim").share == 0 and "--times" in lateness(course, "Ana_Kim").doubt
    collect(course, source, option, worksheet(tmp_path, PUNCTUAL))
    assert lateness(course, "Ana_Kim") == Lateness()

    source = download(tmp_path, {ANA: (NEWER, 2, 9)})
    assert "worksheet is older" in collect(course, source, option, worksheet(tmp_path, PUNCTUAL))
    assert lateness(course, "Ana_Kim").doubt
    collect(course, source, option, worksheet(tmp_path, LATE))
    assert lateness(course, "Ana_Kim").share == 0.1
    collect(course, source, option, worksheet(tmp_path, LATE), "--timezone", "Asia/Seoul")
    assert lateness(course, "Ana_Kim") == Lateness()


def test_no_doubt_where_no_penalty_could_apply(course, tmp_path):
    source = download(tmp_path, {ANA: RIGHT})
    collect(course, source, "--deadline", "2020-01-01")
    assert not lateness(course, "Ana_Kim").doubt
    collect(course, source, "--deadline", "2999-01-01", "--late-penalty", 10)
    assert lateness(course, "Ana_Kim") == Lateness()


@pytest.mark.parametrize(("stamp", "share"), [("2027-03-01 09:00", 0), ("2020-12-23 09:00", 0.2)])
def test_an_old_ledgers_moodle_dates_are_not_trusted(course, tmp_path, stamp, share):
    """The first stamp is the download's date; the second came from --times."""
    chapter, source = course.chapter("00_start"), download(tmp_path, {ANA: RIGHT})
    collect(course, source, *PENALTY)
    record = json.loads((path := chapter.private / "collected.json").read_bytes())["Ana_Kim"]
    file = {"rank": record["seen"][0][2], "time": "2027-03-01T09:00:00+00:00", "late": None}
    old = {"ids": record["ids"], "files": {"start.ipynb": file}, "seen": [record["seen"][0][:3]]}
    path.write_text(json.dumps({"Ana_Kim": old}))
    (chapter.folder("submitted", "Ana_Kim") / "timestamp.txt").write_text(f"{stamp}:00 UTC")
    found = lateness(course, "Ana_Kim")
    assert (found.share, bool(found.doubt)) == (share, not share)
    assert "1 unchanged" in collect(course, source, "--roster", worksheet(tmp_path, PUNCTUAL))
    assert (lateness(course, "Ana_Kim").share, lateness(course, "Ana_Kim").doubt) == (share, "")


def test_the_deadline_is_printed_as_understood(course, tmp_path):
    source = download(tmp_path, {"ana/start.ipynb": RIGHT})
    said = collect(course, source, "--deadline", "2027-03-01 +09:00")
    assert "Deadline: Monday 1 March 2027, 23:59:59 UTC+09:00; no penalty." in said
    collect(course, source, "--timezone", "Europe/Paris")
    extensions = table(tmp_path, "student,due,extension\nana,2027-03-01,2027-07-01 10.30\n")
    said = collect(course, source, "--deadline", "2027/3/5 23:59", "--extensions", extensions)
    assert "5 March 2027, 23:59:00 UTC+01:00 (Europe/Paris)" in said
    assert "ana: Thursday 1 July 2027, 10:30:00 UTC+02:00" in said
    assert "no zone were taken in UTC+01:00 (Europe/Paris)" in said


def test_extensions_accumulate_and_never_shorten(course, tmp_path):
    source = download(tmp_path, {"ana/start.ipynb": RIGHT, "bo/start.ipynb": RIGHT})
    for row in ("ana,2027-03-05\nbo,", "bo,2027-03-06"):
        extensions = table(tmp_path, f"student,deadline\n{row}\n")
        collect(course, source, *PENALTY, "--extensions", extensions)
    assert lateness(course, "ana") == lateness(course, "bo") == Lateness()
    collect(
        course, download(tmp_path, {"ana/start.ipynb": (NEWER, 8, 9)}), "--deadline", "2027-03-10"
    )
    assert lateness(course, "ana") == Lateness()


def test_a_time_waits_for_its_student_but_not_for_a_resubmission(course, tmp_path):
    roster = "--roster", table(tmp_path, "id\nana\nbo\n", name="roster.csv")
    times = "--times", table(tmp_path, "student,submitted\nbo,2020-12-22 10:00\n")
    collect(course, download(tmp_path, {"ana/start.ipynb": RIGHT}), *PENALTY, *roster, *times)
    collect(course, download(tmp_path, {"bo/start.ipynb": RIGHT}))
    assert lateness(course, "bo").share == 0.1
    again = download(tmp_path, {"bo/start.ipynb": (NEWER, 2, 9)})
    for _ in range(2):
        assert "given for an earlier attempt" in collect(course, again, *times)
        assert lateness(course, "bo").share == 1


@pytest.mark.parametrize(
    ("option", "headings"),
    [
        ("--extensions", ("deadline", "due")),
        ("--extensions", ("deadline", "time")),
        ("--times", ("submitted", "timestamp")),
    ],
)
def test_two_columns_of_times_are_refused(course, tmp_path, option, headings):
    times = table(tmp_path, f"student,{','.join(headings)}\nana,2027-03-01,2027-03-02\n")
    with pytest.raises(InputError, match=" and ".join(map(repr, headings))):
        collect(course, download(tmp_path, {"ana/start.ipynb": RIGHT}), *PENALTY, option, times)
    assert current(course) == {}


def test_an_unreadable_stamp_is_not_replaced_by_the_files_date(course, tmp_path):
    files = {"ana/start.ipynb": RIGHT, "ana/timestamp.txt": b"01/02/2020"}
    collect(course, download(tmp_path, files), *PENALTY)
    assert lateness(course, "ana").doubt and not lateness(course, "ana").share


def test_a_later_change_in_moodle_is_not_blamed_on_the_files_that_we_have(course, tmp_path):
    collect(course, source := download(tmp_path, {ANA: RIGHT}), *PENALTY)
    ledger = Ledger(course.chapter("00_start"))
    ledger.of("Ana_Kim")["files"]["start.ipynb"]["collected"] = "2020-12-21T09:00:00+00:00"
    ledger.save()
    assert "Download the work again" in collect(
        course, source, "--times", worksheet(tmp_path, LATE)
    )
    assert lateness(course, "Ana_Kim") == Lateness()


def test_a_column_with_no_times_is_refused(course, tmp_path):
    empty = table(tmp_path, "student,due,extension\nana,2027-03-05,\n")
    with pytest.raises(InputError, match="no time in its column 'extension'"):
        collect(course, download(tmp_path, {"ana/a.ipynb": RIGHT}), *PENALTY, "--extensions", empty)
