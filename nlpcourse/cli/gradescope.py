"""An autograder zip for Gradescope, which holds the hidden values and so is never for students."""

import json
from pathlib import Path

from autograder.classroom.course.prepare import Assignment
from nlpcourse.cli.release import software, write_zip

_SETUP = b"""\
#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
chmod -R go-rwx private

find_python() {
    for name in python3.11 python3.12 python3.13 python3; do
        # tomllib came with Python 3.11, and ensurepip with the ability to make environments.
        if "$name" -c 'import tomllib, ensurepip' 2>/dev/null; then
            python=$name
            return
        fi
    done
    return 1
}
if ! find_python; then
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    apt-get install -y python3.11 python3.11-venv || apt-get install -y python3 python3-venv
    find_python
fi
"$python" course/course.py --help >/dev/null
# Each submission starts from this image, and would compile what it imports anew.
course/.venv/bin/python -m compileall -qq -j 0 course || true
"""

_RUN = b"""\
#!/usr/bin/env bash
set -euo pipefail
root=${AUTOGRADER_ROOT:-/autograder}
exec "$root/source/course/.venv/bin/python" -P -m autograder.classroom.grading.gradescope "$root"
"""


def write_autograder(assignment: Assignment, out: Path) -> None:
    files = {f"course/{name}": content for name, content in software().items()}
    files.update({f"private/files/{name}": content for name, content in assignment.files.items()})
    keys = {name: value for name, value in vars(assignment).items() if name != "files"}
    files["private/assignment.json"] = json.dumps({**keys, "packages": ["nlpcourse"]}).encode()
    write_zip(out, {**files, "setup.sh": _SETUP, "run_autograder": _RUN})
