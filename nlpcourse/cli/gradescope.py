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

# Ubuntu 22.04's python3.11 is a release candidate, on which torch fails.
suits='import ensurepip, sys; assert sys.version_info >= (3, 11, 1)'
python=
for name in python3.11 python3.12 python3.13 python3; do
    if [[ -z $python ]] && "$name" -c "$suits" 2>/dev/null; then
        python=$name
    fi
done
if [[ -z $python ]]; then
    if ! python3 -c 'import ensurepip' 2>/dev/null; then
        apt-get update
        DEBIAN_FRONTEND=noninteractive apt-get install -y python3 python3-venv
    fi
    python3 -m venv installer
    installer/bin/pip install --quiet 'py-rattler>=0.15,<1'
    installer/bin/python - <<'PYTHON'
import asyncio, os, rattler

here = rattler.VirtualPackage.detect()
records = asyncio.run(rattler.solve(["conda-forge"], ["python 3.11.*"], virtual_packages=here))
asyncio.run(rattler.install(records, os.path.abspath("python"), show_progress=False))
os._exit(0)  # its threads can crash Python as it shuts down
PYTHON
    python=$PWD/python/bin/python
fi
"$python" course/course.py --help >/dev/null
# Each submission starts from this image, and would compile what it imports anew.
course/.venv/bin/python -m compileall -qq -j 0 course || true
"""

_RUN = """\
#!/usr/bin/env bash
root=${AUTOGRADER_ROOT:-/autograder}
# This stands unless the grader gets far enough to write its own.
mkdir -p "$root/results"
cat >"$root/results/results.json" <<'JSON'
FAILED
JSON
timeout --kill-after 5 SECONDS "$root/source/course/.venv/bin/python" -P \\
    -m autograder.classroom.grading.gradescope "$root"
exit 0
"""
_FAILED = {
    "score": 0,
    "output": "The grader failed or ran out of time. This is not your score; tell your instructor.",
}


def write_autograder(assignment: Assignment, out: Path, minutes: float = 10) -> None:
    """`minutes` is the time limit that is set on Gradescope."""
    seconds = 0.9 * 60 * minutes
    run = _RUN.replace("FAILED", json.dumps(_FAILED)).replace("SECONDS", f"{seconds:g}")
    files = {f"course/{name}": content for name, content in software().items()}
    files.update({f"private/files/{name}": content for name, content in assignment.files.items()})
    keys = {name: value for name, value in vars(assignment).items() if name != "files"}
    files["private/assignment.json"] = json.dumps(
        {**keys, "packages": ["nlpcourse"], "seconds": seconds}
    ).encode()
    write_zip(out, {**files, "setup.sh": _SETUP, "run_autograder": run.encode()})
