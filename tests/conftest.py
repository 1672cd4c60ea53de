import os

import pytest

os.environ["NLPCOURSE_SCALE"] = "quick"
os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests never download, and never touch the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NLPCOURSE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("NLPCOURSE_OFFLINE", "1")
        yield
