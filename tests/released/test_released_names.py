"""Every function, class, parameter, command and flag of each release works as it was called."""

import functools
import importlib
import json
import subprocess
import sys
from pathlib import Path

import pytest
from snapshot import commands, parameters

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/names.json"))
NAMES = [
    pytest.param(module, names, id=f"{release.name}-{module}")
    for release in RELEASES
    for module, names in json.loads((release / "names.json").read_bytes()).items()
]


def accepts_the_same_calls(then, now):
    """New parameters are optional, and come after the old ones that can be given by position."""
    by_position = [each.rstrip("=") for each in then if each.rstrip("=")[-1] in "012"]
    return (
        [each.rstrip("=") for each in now[: len(by_position)]] == by_position
        and all(each in now or f"{each}=" in now for each in then)
        and all(each in then or each.endswith(("=", ":2", ":4")) for each in now)
    )


@pytest.mark.parametrize(("module", "names"), NAMES)
def test_a_module_keeps_its_names_and_parameters(module, names):
    imported = importlib.import_module(module)
    for name, then in names.items():
        value = functools.reduce(getattr, name.split("."), imported)
        assert then is None or accepts_the_same_calls(then, parameters(value)), name


@pytest.mark.parametrize("now", [["b:1", "a:1="], ["a:1", "b:1"], ["a:1", "b:1=", "c:3"], ["a:1"]])
def test_a_changed_signature_would_be_noticed(now):
    assert not accepts_the_same_calls(["a:1", "b:1="], now)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_commands_keep_their_arguments_flags_and_defaults(release):
    now = commands()
    for name, then in json.loads((release / "commands.json").read_bytes()).items():
        assert [each for each in now[name] if each in then] == then, name
        assert not [each for each in now[name] if each not in then and each[1]], "newly required"


def test_every_way_of_importing_an_old_path():
    program = """
import nlpcourse.workspace, autograder.sandbox.policy
from autograder import cells, self_check
from autograder.files import *
from autograder.notebook import cells as moved
assert cells is moved and moved.__name__ == "autograder.notebook.cells"
assert autograder.sandbox.policy.Policy is autograder.sandbox.Policy
assert decode(b"a") == "a" and read_notebook and self_check.read_edition
assert not hasattr(self_check, "nothing")
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
