"""Which files `export` writes, and which it leaves alone."""

import shutil
import subprocess
import sys

import pytest
from helpers import START, answered, cli, hand_in

from autograder.errors import InputError

READ_ONLY = 'mount --bind "$0" "$0" && mount -o remount,ro,bind "$0" && exec "$@"'


def read_only(folder, *command):
    whole = ["unshare", "-rm", "sh", "-c", READ_ONLY, *map(str, [folder, *command])]
    return subprocess.run(whole, capture_output=True, encoding="utf-8")


def test_a_read_only_course_exports_elsewhere(course, tmp_path):
    if not shutil.which("unshare") or read_only(course.root, "true").returncode:
        pytest.skip("This system allows no read-only mount in a user namespace.")
    hand_in(course, "ana", answered(START))
    export = sys.executable, "-m", "nlpcourse", "export", "00_start", "--course", course.root
    result = read_only(course.root, *export, "--out", tmp_path / "grades.csv")
    assert result.returncode == 0 and "is read-only" in result.stderr, result.stderr
    assert "ana,ungraded" in (tmp_path / "grades.csv").read_text("utf-8")


@pytest.mark.parametrize("style", ["moodle", "canvas"])
def test_the_worksheet_is_never_replaced(course, tmp_path, style):
    (sheet := tmp_path / "sheet.csv").write_text("comments")
    (link := tmp_path / "link.csv").symlink_to(sheet)
    options = "--format", style, "--worksheet", link, "--out", sheet
    with pytest.raises(InputError, match="would replace the worksheet"):
        cli("export", "00_start", "--course", course.root, *options)
    assert sheet.read_text() == "comments"
