"""Freezes what a release promised: `python snapshot.py OUT`, with that release installed.

It writes the release's public names and commands, and an archive of files as its users stored
them. Run it once for each release, and never again: the tests hold later code to its output.
"""

import contextlib
import importlib
import inspect
import io
import json
import pkgutil
import re
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

import typer

import nlpcourse.cli

ROSTER = """Student,ID,SIS User ID,SIS Login ID,Section
"Kim, Ana",101,s1,ana,A
"Park, Zoë",102,s2,zoe,A
"Li, Bo",103,s3,bo,A
"Ng, Cy",104,s4,cy,A
"Roy, Di",105,s5,di,A
"Oh, Ed",106,s6,ed,A
"""


def parameters(function):
    """Each as `name:kind`, with `=` after it if it may be left out."""
    with contextlib.suppress(ValueError, TypeError):
        found = inspect.signature(function).parameters.values()
        return [f"{p.name}:{p.kind.value}{'=' * (p.default is not p.empty)}" for p in found]
    return None


def public_names(module):
    source = inspect.getsource(module)
    for name, value in vars(module).items():
        is_own = re.search(rf"^(def |class |(\w+, )*){name}\b(?!\.)", source, re.MULTILINE)
        if name.startswith("_") or not (is_own or name in getattr(module, "__all__", ())):
            continue
        is_code = inspect.isclass(value) or inspect.isroutine(inspect.unwrap(value))
        yield name, parameters(value) if is_code else None
        for member, held in vars(value).items() if inspect.isclass(value) else ():
            if not member.startswith("_"):
                is_method = inspect.isfunction(held) or isinstance(held, classmethod | staticmethod)
                yield f"{name}.{member}", parameters(getattr(value, member)) if is_method else None


def modules():
    for name in ("autograder", "nlpcourse"):
        yield (package := importlib.import_module(name))
        for found in pkgutil.walk_packages(package.__path__, f"{name}."):
            if not found.name.endswith("__main__"):
                yield importlib.import_module(found.name)


def commands():
    return {
        name: [
            [sorted(p.opts + p.secondary_opts), p.required, str(p.default), p.nargs]
            for p in command.params
        ]
        for name, command in typer.main.get_command(nlpcourse.cli.app).commands.items()
    }


def cli(*arguments):
    with contextlib.redirect_stdout(printed := io.StringIO()), contextlib.suppress(SystemExit):
        nlpcourse.cli.app(list(map(str, arguments)))
    return printed.getvalue()


def learners_folder(helpers):
    from autograder.files import write_notebook
    from nlpcourse.workspace import prepare_workspace

    from nlpcourse import settings

    prepare_workspace(Path("my-course"), settings.NOTEBOOKS)
    for lesson in helpers.LEARNER:
        notebook = helpers.answered(lesson)
        if lesson == helpers.START:
            wrong = helpers.mistaken(lesson, "pick_scores", "wrong-axis")
            notebook = helpers.answered(lesson, pick_scores=wrong)
            own = {**helpers.code("my_own = 1"), "id": "4f1c09aa"}
            helpers.insert_after(notebook, "pick_scores", own)
        write_notebook(Path(f"my-course/{lesson}.ipynb"), notebook)
    return json.loads(cli("check", "my-course", "--json"))


def course_folder(helpers):
    from autograder.files import notebook_text
    from nlpcourse.teaching import create_course

    course, start = create_course(Path("class")), helpers.START
    right = notebook_text(helpers.answered(start))
    with zipfile.ZipFile("download.zip", "w") as download:
        download.writestr("kimana_101_1_start.ipynb", right)
        download.write(f"my-course/{start}.ipynb", "parkzo_LATE_102_2_start.ipynb")
        download.writestr("libo_103_3_start.ipynb", notebook_text(helpers.LEARNER[start]))
        download.writestr("ngcy_104_4_start.ipynb", right[:900])
        download.writestr("roydi_LATE_105_5_start.ipynb", right)
    Path("roster.csv").write_text(ROSTER, encoding="utf-8")
    Path("extensions.csv").write_text("student,deadline\ndi,2026-10-05 12:00+00:00\n")
    Path("times.csv").write_text("student,submitted\nzoe,2026-10-02 15:00Z\ndi,2026-10-04 10:00Z\n")
    tables = [part for n in ("roster", "extensions", "times") for part in (f"--{n}", f"{n}.csv")]
    rules = ["--deadline", "2026-10-01 12:00+00:00", "--late-penalty", 10]
    cli("collect", "00_start", "download.zip", "--course", "class", *tables, *rules)
    for lesson in set(helpers.LEARNER) - {start}:
        helpers.hand_in(course, "ana", helpers.answered(lesson), lesson)
    for chapter in course.chapters:
        cli("grade", chapter, "--course", "class")
    helpers.mark_by_hand(course, "ana", "why_the_largest", 1.5, "Say why it can't overflow.")
    helpers.mark_by_hand(course, "zoe", "why_the_largest", 2, "Clear.")
    helpers.mark_by_hand(course, "zoe", "pick_scores-hidden", 0.5)
    exports = {}
    for chapter in course.chapters:
        cli("export", chapter, "--course", "class", "--out", "grades.csv")
        exports[chapter] = Path("grades.csv").read_text(encoding="utf-8")
    return exports


def anonymous(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return None if member.name.endswith("/lock") else member


def main(out):
    import helpers

    out.mkdir(exist_ok=True)
    names = {module.__name__: dict(public_names(module)) for module in modules()}
    for file, content in {"names": names, "commands": commands()}.items():
        rows = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
        (out / f"{file}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        results = {"check": learners_folder(helpers), "export": course_folder(helpers)}
        Path("results.json").write_text(json.dumps(results))
        with tarfile.open(out / "stored.tar.xz", "w:xz", preset=9) as archive:
            for name in ("my-course", "class", "results.json"):
                archive.add(name, filter=anonymous)


if __name__ == "__main__":
    sys.path.insert(0, str(Path(nlpcourse.__file__).parent.with_name("tests")))
    main(Path(sys.argv[1]).resolve())
