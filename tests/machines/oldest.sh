#!/usr/bin/env bash
# Tests with the oldest versions that pyproject.toml allows: oldest.sh SCRATCH_FOLDER [PYTEST ARGS]
# It needs micromamba, for a CPU build of that torch, and the clone's .venv.
set -euo pipefail
cd "$(dirname "$0")/../.."
python=$1/bin/python uv=(.venv/bin/python -m uv pip install -q --python "$1/bin/python")
torch=$(sed -nE 's/^ *"torch>=([0-9.]+),.*/\1/p' pyproject.toml)
[[ -e $python ]] || micromamba create -qy -p "$1" -c conda-forge python=3.11 "pytorch-cpu=$torch"
.venv/bin/python -m uv pip compile -q pyproject.toml --no-config --python-version 3.11 \
    --resolution lowest-direct --no-deps --no-annotate --no-header --no-emit-package torch >"$1/oldest.txt"
"${uv[@]}" --no-config -r "$1/oldest.txt" pytest pytest-xdist hypothesis conllu udtools pyyaml import-linter
"${uv[@]}" --no-config --no-deps --editable .
export PATH=$1/bin:$PATH
"$python" -m pytest "${@:2}"
