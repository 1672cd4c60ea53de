"""From a platform's download to `submitted/`, and from the gradebook back to the platform."""

import csv
import io
import os
import zipfile

import pytest
from downloads import BLANK, RIGHT, collect, current, download, kept, table
from helpers import cli, exported, hand_in, mark_by_hand, needs_sandbox

from autograder.classroom.intake import platforms
from autograder.classroom.intake.roster import read_roster, saved_roster
from autograder.errors import InputError

CANVAS_ROSTER = """Student,ID,SIS User ID,SIS Login ID,Section,Start (77)
    Points Possible,,,,,14
"Kim, Ana",101,s1,akim,A,
"Kim, Ana",102,s2,akim2,A,
"=1+1, <i>Bo</i>",103,s3,bo,A,
"Absent, Cy",104,s4,cy,A,
"""


def test_canvas_the_latest_attempt_wins_and_nothing_is_dropped(course, tmp_path):
    first = {
        "kimana_101_999_start.ipynb": BLANK,
        "kimana_LATE_101_1000_start-1.ipynb": RIGHT,
        "lee_102_900_Copy of start (2).ipynb": RIGHT,
        "LATE_anon_Ab3_901_start.ipynb": RIGHT,
        "notes.txt": b"whose?",
        "__MACOSX/._x": b"",
    }
    said = collect(course, download(tmp_path, first))
    assert current(course) == dict.fromkeys(["kimana_101", "lee_102", "anon_Ab3"], RIGHT)
    assert "notes.txt: its name does not say whose it is" in said
    assert kept(course, "attempts") == {BLANK} and kept(course, "unplaced") == {b"whose?"}
    assert "0 new or changed; 3 unchanged" in collect(course, tmp_path / "download.zip")

    later = {"kimana_101_999_start.ipynb": BLANK, "leemarried_102_2000_start.ipynb": BLANK}
    collect(course, download(tmp_path, later))
    assert (current(course)["kimana_101"], current(course)["lee_102"]) == (RIGHT, BLANK)
    assert kept(course, "attempts/lee_102") == {RIGHT}


def test_moodle_in_each_of_its_layouts(course, tmp_path):
    with zipfile.ZipFile(inner := io.BytesIO(), "w") as archive:
        archive.writestr("my-course/00_start/start.ipynb", RIGHT)
        archive.writestr("my-course/01_parsing/3_neural.ipynb", b"{}")
    files = {
        "김 민수_11_assignsubmission_file/start.ipynb": RIGHT,
        "Ana O'Neil_12_assignsubmission_file_/work.zip": inner.getvalue(),
        "Bo Li_13_assignsubmission_file_start.ipynb": RIGHT,
        "Bo Li_14_assignsubmission_file/start.ipynb": BLANK,
    }
    collect(course, download(tmp_path, files))
    expected = {"김_민수": RIGHT, "Ana_O_Neil": RIGHT, "Bo_Li_13": RIGHT, "Bo_Li_14": BLANK}
    assert current(course) == expected


@pytest.mark.parametrize(
    "names",
    [
        ["ana/start.ipynb", "bo/hw/start (1).ipynb"],
        ["all/ana/00_start/start.ipynb", "all/bo/00_start/start.ipynb"],
        ["ana.ipynb", "bo_start.ipynb"],
        ["all/ana.ipynb", "all/bo.ipynb"],
        ["all/start-ana.ipynb", "all/bo start (1).ipynb"],
        ["ana/start.ipynb"],
        ["ana/homework.ipynb"],
        ["ana/00_start/start.ipynb"],
    ],
)
def test_plain_folders(course, tmp_path, names):
    for name in names:
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(RIGHT)
    collect(course, tmp_path / "in")
    assert current(course) == dict.fromkeys(["ana", "bo"][: len(names)], RIGHT)


def test_names_that_only_look_like_canvas_merge_nobody(course, tmp_path):
    names = ["ana_2027_03_start.ipynb", "bo_2027_03_start.ipynb", "cy/draft_2027_0301_start.ipynb"]
    said = collect(course, download(tmp_path, dict.fromkeys(names, RIGHT)))
    assert current(course) == {"cy": RIGHT} and "Could not place 2" in said


def test_work_put_there_by_hand_is_kept_when_replaced(course, tmp_path):
    hand_in(course, "ana", RIGHT, name="mine.ipynb")
    collect(course, download(tmp_path, {"ana/start.ipynb": BLANK}))
    assert kept(course, "attempts") == {RIGHT} and RIGHT not in kept(course, "submitted")


def test_a_roster_places_by_name_but_never_guesses(course, tmp_path):
    roster = table(tmp_path, "id,name\nz1,Zoë Park\nb1,Bo Li\nb2,Bo Li\nc1,Cy Ng\n")
    names = ["parkzoe_1_10_start.ipynb", "libo_2_11_start.ipynb", "who_3_12_start.ipynb"]
    said = collect(course, download(tmp_path, dict.fromkeys(names, RIGHT)), "--roster", roster)
    assert current(course) == {"z1": RIGHT}
    assert "'libo' could be more than one student" in said and "'who' is not on the roster" in said
    assert "Nothing from 3: b1, b2, c1" in said


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("id,name,email\r\n007,Zoë Park,z@x.test\r\n", "utf-8-sig"),
        ("Class list\n\n ID ;Full Name;E-mail\n007;Zoë\xa0Park;z@x.test\n;;\n---", "utf-8"),
        ("Email\tFirst name\tLast name\tUsername\nz@x.test\tZoë\tPark\t007", "utf-16"),
        ('sep=;\nid;name;email\n007;"Park, Zoë";z@x.test\n', "utf-8"),
    ],
)
def test_a_roster_as_people_save_it(tmp_path, text, encoding):
    [student] = read_roster(table(tmp_path, text, encoding)).students
    assert (student.id, student.name, student.email) == ("007", "Zoë Park", "z@x.test")


@pytest.mark.parametrize(
    ("option", "text", "cause"),
    [
        ("--roster", "id,name\na,One\nA,Two\n", "line 3: a second student"),
        ("--roster", "x,y\n1,2\n", "no header row"),
        (
            "--extensions",
            "student,deadline\nana,01/02/2027\n",
            "line 2: '01/02/2027' is not a time",
        ),
        ("--extensions", "student,deadline\nnobody,2027-03-02\n", "line 2: 'nobody' is no student"),
    ],
)
def test_a_bad_table_stops_everything(course, tmp_path, option, text, cause):
    source = download(tmp_path, {"ana/start.ipynb": RIGHT})
    with pytest.raises(InputError, match=cause):
        collect(course, source, "--deadline", "2027-03-01", option, table(tmp_path, text))
    assert current(course) == {}


@pytest.mark.parametrize("name", ["../x.ipynb", "/x/y.ipynb", "a\\..\\..\\x.ipynb", "C:\\x.ipynb"])
def test_a_zip_with_an_escaping_path_is_refused(course, tmp_path, name):
    with pytest.raises(InputError, match="leads outside"):
        collect(course, download(tmp_path, {"ana/start.ipynb": RIGHT, name: b""}))
    assert current(course) == {}


def test_a_zip_past_the_limit_is_refused(course, tmp_path, monkeypatch):
    monkeypatch.setattr(platforms, "MAX_DOWNLOAD_BYTES", 2**20)
    with pytest.raises(InputError, match="more than the limit of 1 MB"):
        collect(course, download(tmp_path, {"ana/start.ipynb": bytes(2**20 + 1)}))


@needs_sandbox
def test_one_students_bad_zip_costs_the_others_nothing(course, tmp_path):
    bad = download(tmp_path, {"../start.ipynb": RIGHT}, "bad.zip").read_bytes()
    files = {"ana_1_10_work.zip": bad, "bo_2_11_start.ipynb": BLANK}
    assert "leads outside" in collect(course, download(tmp_path, files))
    cli("grade", "00_start", "--course", course.root)
    assert [row["status"] for row in exported(course).values()] == ["unreadable", "graded"]


@needs_sandbox
def test_deadlines_extensions_and_penalties(course, tmp_path):
    from nbgrader.api import Gradebook

    hours = {"early": (1, 9), "late": (1, 13), "later": (3, 13), "excused": (3, 13), "told": (9, 9)}
    files = {f"{name}/start.ipynb": (RIGHT, *when) for name, when in hours.items()}
    extensions = table(tmp_path, "student,deadline\nexcused,2027-03-03\n")
    times = table(tmp_path, "student,submitted\ntold,2027-03-01 12:05\n", name="times.csv")
    options = ["--deadline", "2027-03-01 12:00", "--late-penalty", 10, "--grace", 15]
    collect(
        course, download(tmp_path, files), *options, "--extensions", extensions, "--times", times
    )
    cli("grade", "00_start", "--course", course.root)
    mark_by_hand(course, "late", "why_the_largest", 2)
    rows = exported(course)
    scores = {"early": "12", "excused": "12", "late": "12.6", "later": "8.4", "told": "12"}
    assert {name: row["score"] for name, row in rows.items()} == scores
    assert rows["later"]["late_penalty"] == "3.6"
    with Gradebook(f"sqlite:///{course.gradebook}", "nlpcourse") as book:
        assert book.find_submission("00_start", "late").total_seconds_late == 3600
        assert book.find_submission("00_start", "excused").total_seconds_late == 0
        assert book.find_submission("00_start", "late").late_submission_penalty == pytest.approx(
            1.4
        )


@needs_sandbox
def test_a_round_trip_through_canvas(course, tmp_path):
    files = {
        "kimana_LATE_101_1_start.ipynb": RIGHT,
        "kimana_102_2_start.ipynb": RIGHT,
        "bo_103_3_start.ipynb": BLANK,
    }
    options = "--roster", table(tmp_path, CANVAS_ROSTER), "--deadline", "2020-01-01"
    collect(course, download(tmp_path, files), *options, "--late-penalty", 50)
    cli("grade", "00_start", "--course", course.root)
    mark_by_hand(course, "akim", "why_the_largest", 2)
    assert {name: (row["status"], row["score"]) for name, row in exported(course).items()} == {
        "akim": ("graded", "7"),
        "akim2": ("unmarked", "12"),
        "bo": ("graded", "0"),
        "cy": ("missing", ""),
    }

    def canvas(*options):
        exported(course, "--format", "canvas", *options)
        return list(csv.reader((course.root / "grades.csv").read_text("utf-8").splitlines()))

    header, possible, *rows = canvas()
    assert header == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "00_start"]
    assert (possible[0], possible[-1]) == ("Points Possible", "14")
    assert {row[1]: row[-1] for row in rows} == {"101": "7", "103": "0"}
    assert canvas("--partial")[3][-1] == "12"
    page = (course.root / "feedback/bo/00_start/feedback.html").read_text("utf-8")
    assert "&lt;i&gt;Bo" in page and "<i>" not in page


@needs_sandbox
def test_a_round_trip_through_moodle_in_french(course, tmp_path):
    files = {
        "Zoé Roy_11_assignsubmission_file/start.ipynb": RIGHT,
        "=cmd_12_assignsubmission_file/start.ipynb": RIGHT[:500],
    }
    collect(course, download(tmp_path, files))
    cli("grade", "00_start", "--course", course.root)
    mark_by_hand(course, "Zoé_Roy", "why_the_largest", 1)
    own = exported(course, "--format", "moodle")
    assert own["Participant 11"]["Grade"] == "13.00"
    assert (own["Participant 12"]["Full name"], own["Participant 12"]["Grade"]) == ("'=cmd", "")
    lines = [
        "Identifiant;Nom complet;Statut;Note;Note maximale;Dernière modification (note)",
        "Participant11;Zoé Roy;Remis;;20,00;-",
        "Participant13;Cy Ng;Rien;;20,00;-",
    ]
    exported(course, "--format", "moodle", "--worksheet", table(tmp_path, "\n".join(lines)))
    header, graded, absent = (course.root / "grades.csv").read_text("utf-8").splitlines()
    assert [header, absent] == [lines[0], lines[2]]
    assert graded.startswith("Participant11;Zoé Roy;Remis;18,57;20,00;20")


def test_export_never_replaces_the_gradebook(course):
    with pytest.raises(InputError, match="not a table"):
        cli("export", "00_start", "--course", course.root, "--out", course.gradebook)
    assert os.path.getsize(course.gradebook) > 10_000


def test_a_roster_that_is_not_unicode_names_its_encoding_or_takes_one(course, tmp_path):
    source = download(tmp_path, {"w1/start.ipynb": RIGHT})
    options = ["--course", course.root, "--roster", table(tmp_path, "id,name\nw1,王伟\n", "gbk")]
    guessed = cli("collect", "00_start", source, *options).stderr
    assert "is not Unicode, and was read as " in guessed and "--encoding" in guessed
    assert "Unicode" not in cli("collect", "00_start", source, *options, "--encoding", "GBK").stderr
    assert [student.name for student in saved_roster(course)] == ["王伟"]
    for encoding, cause in [("ascii", "neither Unicode nor ascii"), ("gbq", "not an encoding")]:
        with pytest.raises(InputError, match=cause):
            cli("collect", "00_start", source, *options, "--encoding", encoding)
