import os
import shutil

import pytest
from filelock import FileLock

os.environ["NLPCOURSE_SCALE"] = "quick"
os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests never download, and never touch the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NLPCOURSE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("NLPCOURSE_OFFLINE", "1")
        yield


@pytest.fixture(scope="session")
def pristine_course(tmp_path_factory):
    from nlpcourse.cli.class_grading import create_course, prepare_and_verify

    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with FileLock(shared / "pristine.lock"):  # the second worker finds it made
        course = create_course(shared / "pristine")
        prepare_and_verify(course.chapter("00_start"))
    return course


@pytest.fixture
def course(pristine_course, tmp_path):
    from autograder.classroom.course.folder import Course

    return Course.open(shutil.copytree(pristine_course.root, tmp_path / "my 강의"))


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """One kernel, emptied for each notebook: importing torch 36 times would take minutes."""
    import jupyter_client

    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("NLPCOURSE_MIRROR", raising=False)
        # One cache for them all, as on a learner's machine, and with no corpus in it.
        patch.setenv("NLPCOURSE_CACHE", str(tmp_path_factory.mktemp("lessons-cache")))
        manager = jupyter_client.KernelManager(client_class="jupyter_client.AsyncKernelClient")
        manager.start_kernel()
    yield manager
    manager.shutdown_kernel(now=True)
