import shutil

import pytest

from autograder.classroom.course.folder import Course


@pytest.fixture
def course(pristine_course, tmp_path):
    """With two chapters only, which is quicker to copy."""
    later = shutil.ignore_patterns("0[2-9]_*")
    return Course.open(shutil.copytree(pristine_course.root, tmp_path / "my 강의", ignore=later))
