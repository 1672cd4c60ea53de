"""Keeps released import paths working. Tests and new code use only the new ones."""

import importlib
import sys
from collections import defaultdict
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from types import CodeType, ModuleType
from typing import Any

# Old: new. `module:name` is one name that did not go where the rest of its module did.
MOVED = {
    "autograder.build": "autograder.authoring.build",
    "autograder.catalogue": "autograder.authoring.catalogue",
    "autograder.cells": "autograder.notebook.cells",
    "autograder.checks": "autograder.checking.checks",
    "autograder.classroom.archives": "autograder.classroom.intake.archives",
    "autograder.classroom.collect": "autograder.classroom.intake.collect",
    "autograder.classroom.export": "autograder.classroom.results.export",
    "autograder.classroom.export:Rows": "autograder.disk.tables",
    "autograder.classroom.export:as_csv": "autograder.disk.tables",
    "autograder.classroom.export:canvas_table": "autograder.classroom.results.canvas",
    "autograder.classroom.export:moodle_table": "autograder.classroom.results.moodle",
    "autograder.classroom.export:not_a_formula": "autograder.disk.tables",
    "autograder.classroom.folder": "autograder.classroom.course.folder",
    "autograder.classroom.folder:read_json": "autograder.disk.json_files",
    "autograder.classroom.folder:say": "autograder.errors",
    "autograder.classroom.folder:write_json": "autograder.disk.json_files",
    "autograder.classroom.grade_class": "autograder.classroom.grading.grade_class",
    "autograder.classroom.grade_class:read_result": "autograder._retired",
    "autograder.classroom.grade_one": "autograder.classroom.grading.grade_one",
    "autograder.classroom.gradebook": "autograder.classroom.course.gradebook",
    "autograder.classroom.gradescope": "autograder.classroom.grading.gradescope",
    "autograder.classroom.lateness": "autograder.classroom.intake.lateness",
    "autograder.classroom.lateness:parse_time": "autograder.classroom.intake.times",
    "autograder.classroom.lateness:read_stamp": "autograder.classroom.intake.times",
    "autograder.classroom.lateness:stamp_text": "autograder.classroom.intake.times",
    "autograder.classroom.ledger": "autograder.classroom.intake.ledger",
    "autograder.classroom.outline": "autograder.classroom.course.outline",
    "autograder.classroom.pages": "autograder.classroom.results.pages",
    "autograder.classroom.platforms": "autograder.classroom.intake.platforms",
    "autograder.classroom.prepare": "autograder.classroom.course.prepare",
    "autograder.classroom.roster": "autograder.classroom.intake.roster",
    "autograder.classroom.roster:Directory": "autograder.classroom.intake.directory",
    "autograder.classroom.roster:read_times": "autograder.classroom.intake.time_tables",
    "autograder.classroom.roster:safe_id": "autograder.classroom.intake.people",
    "autograder.classroom.roster:kept_roster": "autograder._retired",
    "autograder.classroom.standing:standings": "autograder._retired",
    "autograder.classroom.standing": "autograder.classroom.results.standing",
    "autograder.classroom.stock": "autograder.classroom.nbgrader_plugin",
    "autograder.classroom.submission": "autograder.classroom.intake.submission",
    "autograder.classroom.tables": "autograder.disk.tables",
    "autograder.classroom.workers": "autograder.classroom.grading.workers",
    "autograder.describe": "autograder.checking.describe",
    "autograder.editions": "autograder.authoring.editions",
    "autograder.files": "autograder.notebook.ipynb",
    "autograder.files:decode": "autograder.disk.decoding",
    "autograder.files:write_atomically": "autograder.disk.writing",
    "autograder.identify": "autograder.notebook.identify",
    "autograder.judge": "autograder.checking.judge",
    "autograder.keys": "autograder.checking.keys",
    "autograder.lesson_text": "autograder.authoring.lesson_text",
    "autograder.loader": "autograder.running.loader",
    "autograder.marking": "autograder.running.marking",
    "autograder.observe": "autograder.checking.observe",
    "autograder.reach": "autograder.checking.reach",
    "autograder.record": "autograder.authoring.record",
    "autograder.repair": "autograder.notebook.repair",
    "autograder.repair:is_blank": "autograder.notebook.identify",
    "autograder.runner": "autograder.running.runner",
    "autograder.sandbox": "autograder.running.sandbox",
    "autograder.sandbox.confine": "autograder.running.sandbox.confine",
    "autograder.sandbox.policy": "autograder.running.sandbox.policy",
    "autograder.sandbox.server": "autograder.running.sandbox.server",
    "autograder.self_check": "autograder.study.self_check",
    "autograder.self_check:experiment_warnings": "autograder.running.experiments",
    "autograder.self_check:find_notebooks": "autograder.notebook.ipynb",
    "autograder.self_check:read_edition": "autograder.notebook.ipynb",
    "autograder.supervisor": "autograder.running.supervisor",
    "autograder.supervisor:launch_plainly": "autograder.running.process",
    "autograder.update": "autograder.notebook.update",
    "autograder.values": "autograder.checking.values",
    "autograder.watchdog": "autograder.checking.watchdog",
    "nlpcourse.book": "nlpcourse.cli.book",
    "nlpcourse.cli.authoring": "nlpcourse.cli.commands.authoring",
    "nlpcourse.cli.data": "nlpcourse.cli.commands.data",
    "nlpcourse.cli.demo": "nlpcourse.cli.commands.demo",
    "nlpcourse.cli.instructing": "nlpcourse.cli.commands.teaching",
    "nlpcourse.cli.instructing:Format": "nlpcourse.cli.commands.exporting",
    "nlpcourse.cli.instructing:collect": "nlpcourse.cli.commands.collecting",
    "nlpcourse.cli.instructing:export": "nlpcourse.cli.commands.exporting",
    "nlpcourse.cli.studying": "nlpcourse.cli.commands.studying",
    "nlpcourse.cli.tools": "nlpcourse.cli.commands.tools",
    "nlpcourse.corpus_catalogue": "nlpcourse.corpora.catalogue",
    "nlpcourse.downloads": "nlpcourse.corpora.downloads",
    "nlpcourse.extras": "nlpcourse.support.extras",
    "nlpcourse.gradescope": "nlpcourse.cli.gradescope",
    "nlpcourse.notices": "nlpcourse.support.notices",
    "nlpcourse.plain_text": "nlpcourse.treebank.tokeniser",
    "nlpcourse.release": "nlpcourse.cli.release",
    "nlpcourse.sample_class": "nlpcourse.cli.sample_class",
    "nlpcourse.speech.blocks": "nlpcourse.transformer.causal_stack",
    "nlpcourse.speed": "nlpcourse.speedups",
    "nlpcourse.svg": "nlpcourse.support.svg",
    "nlpcourse.teaching": "nlpcourse.cli.class_grading",
    "nlpcourse.text_files": "nlpcourse.support.text_files",
    "nlpcourse.workspace": "nlpcourse.cli.learner_folder",
}

_NAMES: dict[str, dict[str, str]] = defaultdict(dict)
for _old, _new in MOVED.items():
    if ":" in _old:
        _NAMES[_old.partition(":")[0]][_old.partition(":")[2]] = _new


def _lend_names(module: ModuleType, old: str) -> None:
    """Lets `module` answer for the names that the old module had and it has not."""

    def look_up(name: str) -> Any:
        if name in _NAMES[old]:
            home, _, renamed = _NAMES[old][name].partition(":")
            return getattr(importlib.import_module(home), renamed or name)
        if old not in MOVED:
            raise AttributeError(f"module {old!r} has no attribute {name!r}")
        rest = importlib.import_module(MOVED[old])
        if name == "__all__":
            return [*(own for own in vars(rest) if not own.startswith("_")), *_NAMES[old]]
        return getattr(rest, name)

    vars(module)["__getattr__"] = look_up


class _Finder(MetaPathFinder, Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in MOVED:
            return ModuleSpec(name, self)
        if name in _NAMES and (spec := PathFinder.find_spec(name, path)) and spec.loader:
            run = spec.loader.exec_module

            def run_and_lend(module: ModuleType) -> None:
                run(module)
                _lend_names(module, name)

            vars(spec.loader)["exec_module"] = run_and_lend
            return spec
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ in _NAMES:
            _lend_names(module, module.__name__)
        else:  # the very same module, so that a constant set on one is set on both
            sys.modules[module.__name__] = importlib.import_module(MOVED[module.__name__])

    def get_code(self, name: str) -> CodeType:
        """For `python -m`."""
        spec: Any = find_spec(MOVED[name])
        code: CodeType = spec.loader.get_code(spec.name)
        return code


def install() -> None:
    sys.meta_path.insert(0, _Finder())
