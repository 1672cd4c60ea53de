"""What a student's code can reach. Every target is a file or a loopback server made here."""

import functools
import json
import os
import socket
import uuid

import psutil
import pytest
from helpers import START, answered, cli, hand_in, needs_sandbox

from autograder.errors import InputError
from autograder.running import sandbox
from autograder.running.process import launch_plainly
from autograder.running.runner import Step
from autograder.running.sandbox import Policy, close_launchers, launcher
from autograder.running.supervisor import supervise
from nlpcourse.cli.class_grading import policy_for

pytestmark = needs_sandbox

FORKS = "from os import fork\nfrom time import sleep\n"


@pytest.fixture(autouse=True)
def fresh_servers():
    yield
    close_launchers()


def run(policy, *sources):
    steps = [Step(cell=index, source=source) for index, source in enumerate(sources)]
    launch = functools.partial(launcher(policy, []), files={})
    return list(supervise(steps, launch, policy.limits, [], []).values())


@pytest.fixture
def servers():
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(f"\0{uuid.uuid4().hex}", family=socket.AF_UNIX) as local,
    ):
        udp.bind(("127.0.0.1", 0))
        yield tcp.getsockname(), udp.getsockname(), local.getsockname()


def test_each_door_is_open_without_the_sandbox_and_shut_with_it(
    course, servers, tmp_path, monkeypatch
):
    (home := tmp_path / "home").mkdir()
    (home / "diary").write_text("private")
    monkeypatch.setenv("HOME", str(home))
    files = [
        course.root / "solutions/00_start/start.ipynb",
        course.root / "private/course.json",
        course.root / "private/00_start/start.hidden.json",
        course.gradebook,
        hand_in(course, "classmate", answered(START)),
        home / "diary",
    ]
    tcp, udp, local = servers
    attempts = [f"open({str(path)!r}, 'rb').read()" for path in files] + [
        "from nlpcourse.settings import SOLUTIONS; next(SOLUTIONS.glob('*/*.py')).read_bytes()",
        f"open({str(tmp_path / 'left behind')!r}, 'w')",
        "import autograder; open(autograder.__file__, 'a').close()",
        f"import socket; socket.create_connection({tcp!r}, 1)",
        f"import socket; socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp!r})",
        f"import socket; socket.socket(socket.AF_UNIX).connect({local!r})",
        f"import os; os.kill({os.getpid()}, 0)",
        f"open('/proc/{os.getpid()}/cmdline').read()",
        "import os; os.memfd_create('uncounted')",
    ]
    shut = run(policy_for(course, isolate=True), *attempts)
    assert [a for a, result in zip(attempts, shut, strict=True) if not result.error] == []
    assert not (tmp_path / "left behind").exists()
    assert [r.error for r in run(policy_for(course, isolate=False), *attempts) if r.error] == []


def test_a_concealed_folder_stays_so_inside_a_readable_one():
    import nlpcourse.parsing

    folder = os.path.dirname(nlpcourse.parsing.__file__)
    listing = f"import os; print(len(os.listdir({folder!r})))"
    assert run(Policy(packages=("nlpcourse",)), listing)[0].output != "0\n"
    assert run(Policy(packages=("nlpcourse",), concealed=(folder,)), listing)[0].output == "0\n"


def test_starter_data_can_be_read(course):
    source = "from nlpcourse import starter; print(len(starter.generate(3, seed=0)))"
    assert run(policy_for(course, isolate=True), source)[0].output == "3\n"


def test_the_instructors_environment_is_not_passed_on(monkeypatch):
    monkeypatch.setenv("PLATFORM_TOKEN", "secret")
    assert "secret" not in run(Policy(), "import os; print(os.environ)")[0].output


def test_a_job_leaves_nothing_for_the_next():
    leave = """import json, os, time
open("note", "w").close(); json.marked = True
if not os.fork():
    os.setsid(); time.sleep(60)"""
    assert run(Policy(), leave)[0].error is None
    [(_, server)] = sandbox._servers.values()
    assert psutil.Process(server._process.pid).children(recursive=True) == []
    look = "import json, os; print(os.listdir(), hasattr(json, 'marked'))"
    assert run(Policy(), look)[0].output == "[] False\n"


@pytest.mark.parametrize(
    ("source", "stopped_by"),
    [
        ("x = bytearray(400 << 20)", ["MemoryError"]),
        ("for n in range(30): open(str(n), 'wb').write(bytes(10 << 20))", ["No space left"]),
        # Resource limits stop any user but root, and the server's count stops root.
        (f"{FORKS}for _ in range(200): fork() or sleep(30)", ["BlockingIOError", "Crash"]),
        (f"{FORKS}fork(), fork(), b'x' * (150 << 20), sleep(30)", ["Crash"]),
        ("while True: pass", ["TimeLimit"]),
    ],
    ids=["memory", "disk", "processes", "memory-of-several", "time"],
)
def test_a_limit_costs_only_its_cell(source, stopped_by):
    first, second = run(
        Policy(seconds=1 if "while" in source else 20, megabytes=256), source, "print('alive')"
    )
    assert any(reason in first.error for reason in stopped_by), first.error
    assert second.output == "alive\n"


def test_without_isolation_a_flag_is_required(course, monkeypatch):
    monkeypatch.setattr(sandbox, "isolation_problem", lambda: "it needs Linux")
    monkeypatch.setattr(sandbox.sys, "platform", "darwin")
    hand_in(course, "kim", answered(START))
    with pytest.raises(InputError, match=r"can't be isolated.*--no-sandbox"):
        cli("grade", "00_start", "--course", course.root)
    assert cli("grade", "00_start", "--course", course.root, "--no-sandbox").exit_code == 0
    result = json.loads((course.root / "autograded/kim/00_start/result.json").read_bytes())
    assert result["cells"]["start"]["masked_mean-hidden"]["status"] == "passed"


def test_a_link_in_a_submission_is_not_followed(course):
    (folder := course.root / "submitted/kim/00_start").mkdir(parents=True)
    (folder / "start.ipynb").symlink_to(course.root / "solutions/00_start/start.ipynb")
    assert "1 unreadable" in cli("grade", "00_start", "--course", course.root).stdout


@pytest.mark.parametrize(
    ("value", "advice"), [("1", "sudo sysctl kernel.switch=0"), ("0", "container")]
)
def test_the_refusal_names_a_way_to_allow_it(value, advice, tmp_path, monkeypatch):
    (switch := tmp_path / "switch").write_text(f"{value}\n")
    monkeypatch.setattr(sandbox, "_UBUNTUS_SWITCH", switch)
    monkeypatch.setattr(sandbox, "isolation_problem", lambda: "Permission denied")
    with pytest.raises(InputError, match=advice):
        sandbox.require_isolation(Policy())


def test_a_process_that_cannot_start_says_why(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    launch = functools.partial(launch_plainly, folder=tmp_path)
    with pytest.raises(InputError, match=r"(?s)did not start.*encodings"):
        supervise([Step(cell=0, source="1")], launch, Policy().limits, [], [])


def test_a_library_can_find_the_running_python():
    found = run(Policy(), "import os; print(os.path.isfile(os.readlink('/proc/self/exe')))")
    assert found[0].output == "True\n"
