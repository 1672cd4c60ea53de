"""One submission is marked once, and credited to every member."""

import pytest
from downloads import (
    BLANK,
    INPUTS,
    NEWER,
    PENALTY,
    RIGHT,
    collect,
    credited,
    current,
    download,
    lateness,
    standings,
    table,
)
from helpers import cli, exported, needs_sandbox

from autograder.classroom.course.prepare import load_assignment
from autograder.classroom.intake.ledger import Ledger
from autograder.classroom.results.moodle import moodle_table
from autograder.errors import InputError

WORKSHEET = INPUTS / "moodle-worksheet.csv"
TEAM_A = {"Team A_7_assignsubmission_file/start.ipynb": RIGHT}
S1, S2 = "s1@example.edu", "s2@example.edu"
GROUP_SET = """name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
"One, Student",101,s1,s1,A,Team A,9,
"Two, Student",102,s2,s2,A,Team A,9,
"""


@needs_sandbox
def test_a_moodle_group_from_download_to_worksheet(course, tmp_path):
    third = 'Participant 9,Cy Ng,,Done,Team A,,100.00,Yes,"Sunday, 20 December 2026, 3:00 PM",-,\n'
    sheet = table(tmp_path, WORKSHEET.read_text("utf-8") + third)
    options = "--roster", sheet, "--deadline", "2026-12-21", "--late-penalty", 10
    assert f"Nothing from 1: {S1}" in collect(course, download(tmp_path, TEAM_A), *options)
    cli("grade", "00_start", "--course", course.root)
    assert {k: row["score"] for k, row in exported(course).items()} == {
        "Cy_Ng": "12",
        S1: "",
        S2: "12",
    }
    rows = exported(course, "--format", "moodle", "--worksheet", sheet, "--partial")
    assert [row["Grade"] for row in rows.values()] == ["", "85.71", "85.71"]
    assert set(credited(course, "01_parsing")) == {"Cy_Ng", S1, S2}


def test_a_groups_number_is_never_a_participants(course, tmp_path):
    chapter, source = course.chapter("00_start"), download(tmp_path, TEAM_A)
    collect(course, source)
    about = chapter, load_assignment(chapter), standings(course, Team_A=12)
    blind = "Kennung,Status,Gruppe,Note,Max,Abgabe,Bewertung\nTN7,Ok,B,,9,-,-\nTN8,Ok,Team A,,9,-,-"
    for sheet in (None, WORKSHEET, table(tmp_path, blind)):
        with pytest.raises(InputError, match="un `collect` again"):
            moodle_table(*about, sheet, False)
    assert "1 unchanged" in collect(course, source, "--roster", WORKSHEET)
    assert credited(course, Team_A=12) == {S1: None, S2: 12}
    later = download(tmp_path, {"Team C_8_assignsubmission_file/start.ipynb": BLANK})
    assert f"participant 8 is {S2}, not 'Team C'" in collect(course, later)


def test_work_that_once_went_to_the_wrong_student_is_taken_back(course, tmp_path):
    chapter = course.chapter("00_start")
    as_before = {"Student One_7_assignsubmission_file/start.ipynb": RIGHT}
    alone = WORKSHEET.read_text("utf-8").replace("Group", "Room")
    collect(course, download(tmp_path, as_before), "--roster", table(tmp_path, alone))
    del (ledger := Ledger(chapter)).of(S1)["name"]
    ledger.save()
    with pytest.raises(InputError, match="is for a group assignment"):
        moodle_table(chapter, load_assignment(chapter), standings(course), WORKSHEET, False)
    collect(course, download(tmp_path, TEAM_A), "--roster", WORKSHEET)
    assert credited(course, Team_A=12) == {S1: None, S2: 12}


def test_groups_and_times_in_a_german_worksheet(course, tmp_path):
    lines = [
        "ID;Vollständiger Name;E-Mail-Adresse;Status;Gruppe;Bewertung;Bestwertung;"
        "Bewertung kann geändert werden;Zuletzt geändert (Abgabe);Zuletzt geändert (Bewertung)",
        "Teilnehmer/in7;Ana Kim;a@x.test;Ok;Team A;;20,00;Ja;Mittwoch, 23. Dezember 2020, 15:00;-",
        "Teilnehmer/in8;Bo Li;b@x.test;Ok;Standardgruppe;;20,00;Ja;20. Dezember 2020, 9:00;-",
    ]
    files = {**TEAM_A, "Standardgruppe_assignsubmission_file/start.ipynb": BLANK}
    collect(
        course, download(tmp_path, files), "--roster", table(tmp_path, "\n".join(lines)), *PENALTY
    )
    assert credited(course, Team_A=12, Standardgruppe=0) == {"a@x.test": 12, "b@x.test": 0}
    assert (lateness(course, "Team_A").share, lateness(course, "Standardgruppe").note) == (0.2, "")


@pytest.mark.parametrize("groups", [GROUP_SET, "student,team\ns1,Team A\nStudent Two,Team A\n"])
@pytest.mark.parametrize("holder", ["Team_A", "s1"])
def test_a_canvas_group_whoever_stands_for_it(course, tmp_path, groups, holder):
    source = download(tmp_path, {"teama_101_1_start.ipynb": RIGHT})
    roster = "--roster", INPUTS / "canvas-gradebook.csv"
    if holder == "s1":  # the work may have been marked by now
        assert "give --groups" in collect(course, source, *roster)
    assert "Nothing" not in collect(course, source, *roster, "--groups", table(tmp_path, groups))
    collect(course, download(tmp_path, {"teama_102_2_start.ipynb": NEWER}))
    assert current(course) == {holder: NEWER}
    assert credited(course, **{holder: 12}) == {"s1": 12, "s2": 12}


def test_a_members_extension_is_the_groups(course, tmp_path):
    groups = table(tmp_path, "student,group\nana,Owls\nbo,Owls\ncy,\n", name="groups.csv")
    extensions = table(tmp_path, "student,deadline\nbo,2027-03-05\n")
    source = download(tmp_path, {"ana/start.ipynb": RIGHT, "cy/start.ipynb": RIGHT})
    collect(course, source, *PENALTY, "--groups", groups, "--extensions", extensions)
    assert (lateness(course, "Owls").share, lateness(course, "cy").share) == (0, 1)
    assert credited(course, Owls=12, cy=3) == {"ana": 12, "bo": 12, "cy": 3}
    with pytest.raises(InputError, match="line 3: ana is in a second group"):
        collect(course, source, "--groups", table(tmp_path, "student,group\nana,A\nana,B\n"))


def test_a_students_folder_is_not_the_group_of_that_number(course, tmp_path):
    groups = table(tmp_path, "student,group\n1,2\n2,1\n3,1\n")
    collect(course, download(tmp_path, {"1/start.ipynb": RIGHT}), "--groups", groups)
    assert credited(course, **{"2_group": 12}) == {"1": 12, "2": None, "3": None}
