"""`collect` stopped at each of its writes, and run again."""

import errno
import itertools
import os
import shutil

import pytest
from downloads import BLANK, NEWER, PENALTY, RIGHT, collect, download, lateness, table, worksheet

from autograder.classroom.course.folder import Course
from autograder.classroom.course.gradebook import Gradebook, open_gradebook
from autograder.classroom.course.prepare import load_assignment
from autograder.classroom.intake import collect as intake
from autograder.classroom.intake.ledger import Ledger


def outcome(course, *stages):
    chapter = course.chapter("00_start")
    with open_gradebook(course.gradebook) as book:
        students = book.students()
    files = {
        str(path.relative_to(course.root)): path.read_bytes()
        for stage in stages or ("submitted", "attempts", "unplaced")
        for path in (course.root / stage).rglob("[!.]*")
        if path.is_file()
    }
    late = {name: lateness(course, name) for name in chapter.submitters()}
    return students, files, late, Ledger(chapter).holders(), Ledger(chapter).pending


def fail_at(count, patch):
    """From that write on, every one fails, so that nothing can be tidied up, as after a kill."""
    writes = itertools.count(1)

    def failing(real):
        def write(*arguments, **options):
            if next(writes) >= count:
                raise OSError(errno.ENOSPC, "No space left on device")
            return real(*arguments, **options)

        return write

    patch.setattr(os, "replace", failing(os.replace))
    patch.setattr(Gradebook, "put_student", failing(Gradebook.put_student))


def test_a_failure_at_any_write_changes_nothing_in_the_end(course, tmp_path):
    moodle = "Bo Li_7_assignsubmission_file/start.ipynb"
    first = {"ana_1_10_start.ipynb": BLANK, moodle: BLANK, "cy/start.ipynb": BLANK}
    sheet = worksheet(tmp_path, (7, "Bo Li", "2020-12-20 10:00"))
    collect(course, download(tmp_path, first), *PENALTY, "--times", sheet)
    second = {"ana_LATE_1_11_start.ipynb": RIGHT, moodle: (RIGHT, 2, 9), "notes.txt": b"?"}
    source = download(tmp_path, {**second, "di/start.ipynb": NEWER})
    options = intake.Options(
        times=table(tmp_path, "student,submitted\ncy,2020-12-24 10:00\n"),
        groups=table(tmp_path, "student,group\ndi,Owls\ned,Owls\n", name="groups.csv"),
        roster=table(
            tmp_path, "id,name,canvas id\nak,Ana,1\nbl,Bo Li,\ncy,,\ndi,,\ned,,", name="r.csv"
        ),
    )
    assignment, before = load_assignment(course.chapter("00_start")), outcome(course, "submitted")

    def run(copy):
        intake.collect(copy.chapter("00_start"), assignment, source, options)

    def copied(name):
        needless = shutil.ignore_patterns("notebooks", "01_*", "prepared.json")
        return Course(shutil.copytree(course.root, tmp_path / name, ignore=needless))

    run(whole := copied("whole"))
    expected = outcome(whole)
    shares = {name: late.share for name, late in expected[2].items()}
    assert shares == {"ana_1": 0.1, "Bo_Li": 0, "cy": 0.3, "Owls": 1} and expected[2]["Bo_Li"].doubt
    for count in itertools.count(1):
        copy = copied(f"stopped-{count}")
        with pytest.MonkeyPatch.context() as patch:
            fail_at(count, patch)
            try:
                run(copy)
                break
            except OSError:
                pass
        ledger = Ledger(copy.chapter("00_start"))
        assert outcome(copy, "submitted") == before or all(map(ledger.unfinished, shares)), count
        run(copy)
        assert outcome(copy) == expected, count
    assert count > 20
