"""Our files change the grades that we mean, and nothing else."""

import time

import pytest
from downloads import INPUTS, RIGHT, SHEET, collect, credited, download, standings, table, worksheet
from importers import InMoodle, import_to_canvas, import_to_moodle

from autograder.classroom.course.prepare import load_assignment
from autograder.classroom.intake.roster import read_roster
from autograder.classroom.results.canvas import canvas_table
from autograder.classroom.results.moodle import moodle_table
from autograder.errors import InputError

GRADEBOOK = INPUTS / "canvas-gradebook.csv"
CANVAS = {"onestudent_101_1_start.ipynb": RIGHT, "twostudent_102_2_start.ipynb": RIGHT}
MOODLE = {f"{name}_assignsubmission_file/start.ipynb": RIGHT for name in ("Ana Kim_7", "Bo Li_8")}


def about(course, **scores):
    chapter = course.chapter("00_start")
    return chapter, load_assignment(chapter), standings(course, **scores)


@pytest.mark.parametrize("column", ["Start (55)", "start", "Renamed (55)"])
def test_canvas_gets_scaled_grades_and_keeps_the_others(course, tmp_path, column):
    roster = GRADEBOOK.read_text("utf-8") + '"Three, S",104,s3,s3,A,80\n"Four, S",105,s4,s4,A,70\n'
    source = download(tmp_path, {**CANVAS, "threes_104_3_start.ipynb": RIGHT})
    assert "Nothing from 1: s4" in collect(course, source, "--roster", table(tmp_path, roster))
    others = {"102": "EX", "104": 80, "105": 70}  # excused, unmarked and missing
    canvas = {"55": {"title": "Start", "points": 100, "grades": {**others}}}
    import_to_canvas(canvas_table(*about(course, s1=12, s2=12), column, False), canvas)
    assert canvas == {"55": {"title": "Start", "points": 100, "grades": {**others, "101": 85.71}}}


def test_canvas_says_what_it_assumed_unless_given_the_gradebook(course, tmp_path, capsys):
    collect(course, download(tmp_path, CANVAS))
    graded = about(course, onestudent_101=12)
    assert canvas_table(*graded, "Start (55)", False)[2][-1] == "12"
    assert "14 points were assumed" in capsys.readouterr().err
    german = GRADEBOOK.read_text("utf-8").replace(",", ";").replace("100.00", "1.000,00")
    assert canvas_table(*graded, "Start", False, table(tmp_path, german))[2][-1] == "857.14"
    with pytest.raises(InputError, match=r"which has 'Start \(55\)'"):
        canvas_table(*graded, "00_start", False, GRADEBOOK)


def test_canvas_with_names_in_two_columns(tmp_path):
    text = "LastName,FirstName,ID,SIS Login ID,Section,Start (55)\n,,,,,Manual Posting\n"
    text += "    Points Possible,,,,,100.00\nKim,Ana,101,akim,A,\nStudent,Test,103,9f8e,A,\n"
    [student] = read_roster(table(tmp_path, text)).students
    assert (student.id, student.name, student.lms_user_id) == ("akim", "Ana Kim", "101")


def test_anonymous_work_keeps_its_marks_when_canvas_shows_the_names(course, tmp_path, capsys):
    source = download(tmp_path, {"anon_Ab3_1_start.ipynb": RIGHT})
    assert "1 handed in anonymously" in collect(course, source, "--roster", GRADEBOOK)
    assert len(canvas_table(*about(course, anon_Ab3=7), "Start", False)) == 2
    assert "no grades while an assignment is anonymous" in capsys.readouterr().err
    assert "1 new or changed; 1 unchanged" in collect(course, download(tmp_path, CANVAS))
    assert credited(course, anon_Ab3=7) == {"s1": 7, "s2": 1}


@pytest.mark.parametrize("ignore_dates", [False, True])
def test_a_stale_worksheet_neither_skips_nor_reverts(course, tmp_path, ignore_dates):
    rows = "Participant 7,Ana Kim,,Done,,100.00,Yes,-,-,- good start\n"
    rows += "Participant 8,Bo Li,,Done,10.00,100.00,Yes,-,2020-01-01 10:00,=old\n"
    collect(course, download(tmp_path, MOODLE))
    since = time.time() - 600
    moodle = {"7": InMoodle(1, "- good start", since), "8": InMoodle(90, "new", since)}
    ours, _ = moodle_table(*about(course, Ana_Kim=12), table(tmp_path, SHEET + rows), False)
    import_to_moodle(ours, moodle, 100, ignore_dates)
    assert moodle == {"7": InMoodle(85.71, "- good start", since), "8": InMoodle(90, "new", since)}


def test_moodle_with_no_worksheet_regrades_and_keeps_comments(course, tmp_path, capsys):
    collect(course, download(tmp_path, MOODLE))
    since = time.time() - 600
    moodle = {"7": InMoodle(3, "Good", since), "8": InMoodle(None, "See me", 0)}
    import_to_moodle(moodle_table(*about(course, Ana_Kim=15), None, False)[0], moodle, 14)
    assert moodle == {"7": InMoodle(14, "Good", since), "8": InMoodle(None, "See me", 0)}
    said = capsys.readouterr().err
    assert "worth 14 points there" in said and "outside it: Ana_Kim" in said
    collect(course, tmp_path / "download.zip", "--roster", worksheet(tmp_path, (7, "Ana Kim", "-")))
    assert moodle_table(*about(course, Ana_Kim=7), None, False)[0][1][2:4] == ["50.00", "100"]


def test_another_assignments_worksheet_is_refused(course, tmp_path):
    collect(course, download(tmp_path, MOODLE))
    with pytest.raises(InputError, match="number 7 is 'Bo Li'"):
        moodle_table(*about(course, Ana_Kim=7), worksheet(tmp_path, (7, "Bo Li", "-")), False)


def test_blind_marking_in_moodle(course, tmp_path):
    files = {f"Participant_{n}_assignsubmission_file/start.ipynb": RIGHT for n in (7, 8)}
    text = "Identifier,Status,Grade,Maximum Grade,Last modified (grade)\n"
    sheet = table(tmp_path, text + "Participant 7,Done,,28,-\nParticipant 8,Done,,28,-\n")
    collect(course, download(tmp_path, files), "--roster", sheet)
    rows, _ = moodle_table(*about(course, Participant_8=7), sheet, False)
    assert [row[2] for row in rows[1:]] == ["", "14.00"]
