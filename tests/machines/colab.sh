#!/usr/bin/env bash
# Runs every notebook as on Colab: colab.sh PIP_FREEZE SCRATCH_FOLDER [PATTERN]
# PIP_FREEZE is pip-freeze.txt of googlecolab/backend-info. It needs micromamba and the clone's .venv.
set -euo pipefail
clone=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$2" && scratch=$(cd "$2" && pwd)
python=$scratch/host/bin/python
if [[ ! -e $scratch/ready ]]; then
    torch=$(sed -nE 's/^torch .*torch-([0-9]+\.[0-9]+).*/\1/p' "$1")
    version=$(sed -nE 's/^torch .*-cp3([0-9]+)-.*/3.\1/p' "$1")
    micromamba create -qy -p "$scratch/host" -c conda-forge "python=$version" "pytorch-cpu<=$torch" pip
    # Those of Colab's packages that the course or a kernel uses, at Colab's versions.
    grep '==' "$1" | grep -viE '^(mkl|tbb|intel|mako)' >"$scratch/pins.txt"
    used=$(sed -nE 's/^([a-z0-9-]+)==.*/\1/p' "$clone/requirements.lock" | grep -vxE 'mako' | sed 's/-/[-_]/g' | paste -sd'|')
    grep -iE "^($used)==" "$scratch/pins.txt" >"$scratch/wanted.txt"
    "$clone/.venv/bin/python" -m uv pip install -q --no-config --python "$python" -c "$scratch/pins.txt" -r "$scratch/wanted.txt"
    touch "$scratch/ready"
fi
rm -rf "$scratch/content" && mkdir -p "$scratch/content/drive/MyDrive/nlpcourse"
git -C "$clone" archive --prefix nlpcourse/ -o "$scratch/content/drive/MyDrive/nlpcourse/course.zip" HEAD
"$clone/.venv/bin/python" "$clone/tests/machines/as_on_colab.py" "$python" "$scratch/content" "${3:-*}"
