"""Puts the set-up files into a wheel, so that `nlpcourse release` can pass them on to students."""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SET_UP_FILES = "course.py environment.yml hatch_build.py LICENSE pyproject.toml requirements.lock"


class SetUpFiles(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":  # which reads them from the clone
            for name in SET_UP_FILES.split():
                build_data["force_include"][name] = f"nlpcourse/_course/{name}"
