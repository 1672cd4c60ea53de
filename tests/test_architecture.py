"""The layers, and the line between what is public and what may change."""

import ast
import importlib
import subprocess
import sys
import sysconfig
from pathlib import Path

from nlpcourse import settings


def imports_in(*folders):
    for path in (path for folder in folders for path in (settings.ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                yield from ((node.module, alias.name) for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((alias.name, None) for alias in node.names)


def test_the_layers_hold():
    command = [Path(sysconfig.get_path("scripts"), "lint-imports"), "--no-cache"]
    result = subprocess.run(command, cwd=settings.ROOT, capture_output=True, encoding="utf-8")
    assert result.returncode == 0 and "4 kept" in result.stdout, result.stdout + result.stderr


def test_lessons_import_only_what_is_public():
    ours = {pair for pair in imports_in("solutions") if pair[0].startswith(("nlpcourse", "autog"))}
    assert len(ours) > 100
    for module, name in ours:
        package = __import__(module, fromlist=[name])
        if submodule := sys.modules.get(f"{module}.{name}"):
            assert submodule.__all__
        else:
            assert name in package.__all__, module


def test_the_source_uses_no_old_path_and_no_mock():
    moved = importlib.import_module("autograder._moved").MOVED
    for module, name in imports_in("autograder", "nlpcourse", "benchmarks", "solutions"):
        assert not {module, f"{module}.{name}", f"{module}:{name}"} & moved.keys()
        assert not module.startswith("unittest")
