"""Who is who from one `collect` to the next, and which of their files counts."""

import pytest
from downloads import BLANK, INPUTS, NEWER, RIGHT, collect, credited, current, download, kept, table

from autograder.classroom.intake.keeping import safe_name
from autograder.classroom.intake.roster import read_roster
from autograder.errors import InputError


@pytest.mark.parametrize("name", ["Name", "Student"])
def test_namesakes_are_two_students_and_running_ids_stay(course, tmp_path, name):
    source = download(tmp_path, {"Ana Kim/start.ipynb": RIGHT})
    collect(course, source, "--roster", table(tmp_path, f"{name}\nAna Kim\n"))
    text = f"{name},Student Number\nAna Kim,1\nBo Li,2\nBo Li,3\n"
    assert "Nothing from 2: 2, 3" in collect(course, source, "--roster", table(tmp_path, text))
    source = download(tmp_path, {"1/start.ipynb": (NEWER, 2, 9), "4/start.ipynb": BLANK})
    collect(course, source, "--roster", table(tmp_path, text + "Ana Kim,4\n"))
    assert current(course) == {"Ana_Kim": NEWER, "4": BLANK}


def test_namesakes_that_differ_in_a_column_unknown_to_us_are_refused(tmp_path):
    with pytest.raises(InputError, match="line 3: a second student"):
        read_roster(table(tmp_path, "Name,Matrikel\nBo Li,2\nBo Li,3\n"))


def test_a_roster_that_comes_late_makes_no_second_student(course, tmp_path):
    source = download(tmp_path, {"onestudent_101_1_start.ipynb": RIGHT})
    collect(course, source)
    collect(course, source, "--roster", INPUTS / "canvas-gradebook.csv")
    assert credited(course, onestudent_101=12) == {"onestudent_101": 12, "s2": None}


@pytest.mark.parametrize(
    "names",
    [
        ["kimana_1_10_start.ipynb"] * 2 + ["kimana_1_11_start.ipynb"],
        ["Ana Kim_7_assignsubmission_file/start.ipynb"] * 3,
    ],
)
def test_a_mailed_notebook_counts_until_the_platform_has_a_new_one(course, tmp_path, names):
    roster = table(tmp_path, "id,name\nana,Ana Kim\n")
    collect(course, first := download(tmp_path, {names[0]: RIGHT[:900]}), "--roster", roster)
    collect(course, download(tmp_path, {"ana/start.ipynb": RIGHT}, "mail.zip"))
    collect(course, first)
    collect(course, download(tmp_path, {names[1]: (RIGHT[:900], 2, 9)}))
    assert current(course) == {"ana": RIGHT} and kept(course, "attempts") == {RIGHT[:900]}
    collect(course, download(tmp_path, {names[2]: (NEWER, 3, 9)}))
    collect(course, tmp_path / "mail.zip")
    assert current(course) == {"ana": NEWER}


def test_helpers_and_the_exchanges_secret_arrive_intact(course, tmp_path):
    names = ["pkg/__init__.py", "_util.py", "my data (1).txt", "submission_secret.txt"]
    files = {f"ana/00_start/{name}": name.encode() for name in names}
    collect(course, download(tmp_path, {**files, "ana/00_start/start.ipynb": RIGHT}))
    folder = course.chapter("00_start").folder("submitted", "ana")
    assert [(folder / name).read_text() for name in names] == names


@pytest.mark.parametrize(
    ("name", "safe"),
    [("a:b?.py", "a_b_.py"), ("\x1b[2J", "_[2J"), ("NUL.txt", "_NUL.txt"), ("a. /b", "a._/b")],
)
def test_what_a_system_forbids_is_changed(name, safe):
    assert safe_name(name) == safe
    assert len(safe_name("가" * 200 + name).split("/")[0].encode()) < 255


def test_a_worksheet_finds_those_who_are_on_our_own_roster(course, tmp_path):
    source = download(tmp_path, {"s2/start.ipynb": RIGHT})
    collect(
        course, source, "--roster", table(tmp_path, "id,name\ns1,Student One\ns2,Student Two\n")
    )
    collect(course, source, "--roster", INPUTS / "moodle-worksheet.csv")
    assert credited(course, s2=12) == {"s1": None, "s2": 12}


def test_ids_that_a_spreadsheet_made_decimals(tmp_path):
    text = "Student,ID,SIS Login ID,Section\nAna Kim\0,101.0,akim,A\n"
    [student] = read_roster(table(tmp_path, text)).students
    assert (student.name, student.lms_user_id) == ("Ana Kim", "101")


def test_a_total_under_a_worksheet_is_no_student(course, tmp_path):
    text = (INPUTS / "moodle-worksheet.csv").read_text("utf-8") + "Total,,,,,,200\n"
    source = download(tmp_path, {"Team A_7_assignsubmission_file/start.ipynb": RIGHT})
    assert "Nothing from 1: s1@" in collect(course, source, "--roster", table(tmp_path, text))
