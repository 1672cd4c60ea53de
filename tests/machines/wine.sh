#!/usr/bin/env bash
# Runs the course's Windows build under Wine, from a long path with spaces: wine.sh SCRATCH_FOLDER
# It needs Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32, and micromamba.
set -euo pipefail
clone=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$1" && scratch=$(cd "$1" && pwd)
export WINEPREFIX=$scratch/prefix WINEDEBUG=-all KMP_AFFINITY=disabled
export NLPCOURSE_SCALE=quick NLPCOURSE_OFFLINE=1
system=$WINEPREFIX/drive_c/windows/system32 windows_python=$scratch/python/python.exe

if [[ ! -e $system/bcryptprimitives.ready ]]; then
    wineboot -i && wine winecfg -v win10
    micromamba create -qy -p "$scratch/python" --platform win-64 -c conda-forge python=3.11 pip
    # On Wine's own C and C++ runtimes numpy fails, and torch crashes when it raises an error.
    cp "$scratch"/python/{ucrtbase,vcruntime140*,msvcp140*}.dll "$system"
    # Rust extensions ask this library for random numbers, and Wine 8 lacks it.
    x86_64-w64-mingw32-gcc -shared -o "$system/bcryptprimitives.dll" -x c - -ladvapi32 <<'C'
#include <windows.h>
BOOLEAN WINAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, size); }
C
    touch "$system/bcryptprimitives.ready"
fi
export WINEDLLOVERRIDES='ucrtbase,vcruntime140,vcruntime140_1,msvcp140=n,b;winedbg.exe=d'

home="$WINEPREFIX/drive_c/users/$(id -un)/OneDrive - A University with a Long Name/Second year/nlp course"
mkdir -p "$home" && git -C "$clone" archive HEAD | tar -x -C "$home" && cd "$home"
rm -rf "my work" demo-class "my-course"

# Python's standard streams must be pipes under Wine.
python() { true | wine "$windows_python" "$@" 2>&1 | cat; }
expect() {
    local wanted=$1 printed
    shift
    printed=$(python course.py "$@") || true
    if grep -qF -- "$wanted" <<<"$printed" && ! grep -q Traceback <<<"$printed"; then
        echo "ok: $* ($SECONDS s so far)"
    else
        printf 'FAILED: %s\n%s\n' "$*" "$(tail -n 30 <<<"$printed")"
        failures=$((failures + 1))
    fi
}

failures=0
expect "Usage" --help
expect "✓ masked_mean" check solutions/00_start --all

python course.py lab --no-browser --port 8931 >"$scratch/lab.log" &
if curl -fs --retry 90 --retry-delay 2 --retry-all-errors http://127.0.0.1:8931/api | grep -q version &&
    [[ -e my-course/index.ipynb ]]; then
    echo "ok: lab"
else
    echo "FAILED: lab" && failures=$((failures + 1))
fi
wineserver -k && wait

mkdir "my work" && cd "my work"
for _ in $(seq 40); do
    printf '1\tDogs\t_\tNOUN\t_\t_\t2\tnsubj\t_\t_\n2\tbark\t_\tVERB\t_\t_\t0\troot\t_\t_\n\n' >>trees.conllu
    echo "Dogs bark." >>en.txt && echo "Les chiens aboient." >>fr.txt
done
printf 'completion,language\n도서관은 매일 아침 아홉 시에 문을 엽니다.,ko\n' >answers.csv
cd ..
expect "LAS" parse "my work/trees.conllu" --train "my work/trees.conllu" --out "my work/out.conllu"
expect "Wrote 40 lines" translate "my work/en.txt" --train "my work/en.txt" "my work/fr.txt" --out "my work/out.txt"
expect "seconds to" speak 42 --out "my work/42.wav"
expect "100.0" confusion "my work/answers.csv"
expect "Class report" demo
expect "--no-sandbox" grade 01_parsing --course demo-class --force
expect "Graded 3 of 3" grade 01_parsing --course demo-class --force --no-sandbox
expect "Wrote" export 01_parsing --course demo-class --out "my work/grades.csv"
cut -d, -f1-4 "my work/grades.csv"
exit $failures
