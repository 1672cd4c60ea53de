"""The corpus loader and `nlpcourse data`, against a made-up catalogue and a loopback server."""

import hashlib
import io
import json
import re
import socket
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import typer
from typer.testing import CliRunner

from autograder.errors import InputError
from nlpcourse import corpora, settings
from nlpcourse.cli.commands.data import data
from nlpcourse.corpora import CorpusUnavailable, downloads, fetch
from nlpcourse.corpora import catalogue as corpus_catalogue

TEXT = "한국어 and English\n".encode() * 2000
CLIPS = {"0_a.wav": b"zero", "1_a.wav": b"one"}


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return stream.getvalue()


def sha256(contents):
    return hashlib.sha256(contents).hexdigest()


ARCHIVE = zipped({f"top/recordings/{name}": clip for name, clip in CLIPS.items()})


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.contacts += 1
        if self.server.greeting == "silent":
            self.server.released.wait()
        elif self.server.greeting == "polite":
            self.send_response(200)
            self.end_headers()

    def do_GET(self):
        self.server.gets.append(self.path)
        fault = self.server.faults.pop(0) if self.server.faults else None
        if isinstance(fault, int):
            self.send_error(fault)
            return
        body = ARCHIVE if self.path.endswith(".zip") else TEXT
        body = body[::-1] if fault == "garble" else body
        half = len(body) // 2
        self.send_response(200)
        if fault != "drop without length":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:half])
        if fault in ("stall", "pause"):
            self.server.halfway.set()
            self.server.released.wait()
        if fault in (None, "garble", "pause"):
            self.wfile.write(body[half:])

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.greeting, server.faults = "polite", []
        server.contacts, server.gets = 0, []
        server.halfway, server.released = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def toy_catalogue(server, tmp_path, monkeypatch):
    about = {"title": "A toy", "credit": "Its makers", "licence": "CC0"}
    texts = {
        name: {"url": f"{server.url}/pinned/{name}", "sha256": sha256(TEXT), "bytes": len(TEXT)}
        for name in ("a.txt", "b.txt")
    }
    archive = {"url": f"{server.url}/pinned/clips.zip", "bytes": len(ARCHIVE), "clips": 2}
    archive["clips_sha256"] = sha256(b"0_a.wavzero1_a.wavone")
    listing = {"toy": {**about, "files": texts}, "talk": {**about, "files": {"clips.zip": archive}}}
    (tmp_path / "corpora.json").write_text(json.dumps(listing))
    toys = corpus_catalogue.read_catalogue(tmp_path / "corpora.json")
    monkeypatch.setattr(corpus_catalogue, "catalogue", lambda: toys)
    monkeypatch.setattr(downloads, "_failed_hosts", {})
    monkeypatch.setattr(downloads, "PAUSE_SECONDS", 0)
    monkeypatch.setenv("NLPCOURSE_CACHE", str(tmp_path / "캐시 folder"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("NLPCOURSE_MIRROR", raising=False)
    monkeypatch.delenv("NLPCOURSE_OFFLINE", raising=False)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    folder = tmp_path / "my mirror"
    (folder / "toy").mkdir(parents=True)
    (folder / "talk").mkdir()
    (folder / "toy" / "a.txt").write_bytes(TEXT)
    monkeypatch.setenv("NLPCOURSE_MIRROR", str(folder))
    return folder


def cached_files():
    files = corpora.corpora_folder().glob("*/*")
    return sorted(path.name for path in files if path.suffix != ".lock")


def run_data(*arguments):
    app = typer.Typer()
    app.command()(data)
    return CliRunner().invoke(app, list(arguments))


def test_real_catalogue_pins_and_credits_every_corpus():
    real = corpus_catalogue.read_catalogue(settings.DATA / "corpora.json")
    assert set(real) >= {"ud-english-ewt", "multi30k", "language-confusion", "fsdd"}
    for corpus in real.values():
        assert corpus.licence and corpus.credit and corpus.files
        for file in corpus.files.values():
            assert re.match(r"https://.*/[0-9a-f]{40}\b", file.url), "not pinned to a commit"
            assert re.fullmatch(r"[0-9a-f]{64}", file.sha256)


def test_downloads_once_with_progress(server, capsys):
    path = fetch("toy", "a.txt")
    assert path == settings.cache_folder() / "corpora" / "toy" / "a.txt"
    assert fetch("toy", "a.txt").read_bytes() == TEXT
    assert server.gets == ["/pinned/a.txt"]
    printed = capsys.readouterr()
    assert "a.txt" in printed.err and not printed.out


@pytest.mark.parametrize("fault", ["drop", "drop without length", "garble", 503])
def test_a_passing_fault_is_retried(server, fault):
    server.faults = [fault, fault]
    assert fetch("toy", "a.txt").read_bytes() == TEXT
    assert len(server.gets) == 3


def test_a_hang_up_on_first_contact_is_not_taken_for_no_network(server):
    server.greeting = "hang up"
    assert fetch("toy", "a.txt").read_bytes() == TEXT


@pytest.mark.parametrize(
    ("fault", "cause", "attempts"),
    [("drop", "dropped", 3), ("garble", "wrong checksum", 3), (503, "503", 3), (404, "404", 1)],
)
def test_a_lasting_fault_is_named_and_leaves_nothing(server, fault, cause, attempts):
    server.faults = [fault] * 10
    with pytest.raises(CorpusUnavailable, match=f"toy/a.txt.*{cause}.*data download toy"):
        fetch("toy", "a.txt")
    assert len(server.gets) == attempts
    assert cached_files() == []


def test_one_missing_file_does_not_condemn_the_host(server):
    server.faults = [404]
    with pytest.raises(CorpusUnavailable):
        fetch("toy", "a.txt")
    assert fetch("toy", "b.txt").read_bytes() == TEXT


def test_a_silent_server_is_waited_for_once(server, monkeypatch):
    monkeypatch.setattr(downloads, "CONTACT_SECONDS", 0.3)
    server.greeting = "silent"
    for name in ("a.txt", "b.txt"):
        with pytest.raises(CorpusUnavailable, match="did not answer"):
            fetch("toy", name)
        server.greeting = "polite"  # a second try would now succeed
    assert server.gets == []


def test_a_server_that_stalls_midway_is_waited_for_once(server, monkeypatch):
    monkeypatch.setattr(downloads, "STALL_SECONDS", 0.2)
    server.faults = ["stall"] * downloads.ATTEMPTS
    for name in ("a.txt", "b.txt"):
        with pytest.raises(CorpusUnavailable, match="stalled"):
            fetch("toy", name)
    assert "/pinned/b.txt" not in server.gets
    assert cached_files() == []


@pytest.mark.parametrize(("hangs", "cause"), [(True, "did not answer"), (False, "No such name")])
def test_a_failing_name_lookup_is_noticed(server, monkeypatch, hangs, cause):
    def look_up(*_):
        if hangs:
            server.released.wait()
        raise socket.gaierror(socket.EAI_NONAME, "No such name")

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    if hangs:
        monkeypatch.setattr(downloads, "CONTACT_SECONDS", 0.3)
    with pytest.raises(CorpusUnavailable, match=cause):
        fetch("toy", "a.txt")


def test_a_corrupt_cache_is_replaced():
    fetch("toy", "a.txt").write_bytes(TEXT[::-1])
    assert fetch("toy", "a.txt").read_bytes() == TEXT


def test_offline_uses_a_sound_cache_and_nothing_else(server, monkeypatch):
    path = fetch("toy", "a.txt")
    monkeypatch.setenv("NLPCOURSE_OFFLINE", "1")
    assert fetch("toy", "a.txt") == path
    path.write_bytes(b"")
    with pytest.raises(CorpusUnavailable, match=r"corrupt.*NLPCOURSE_OFFLINE"):
        fetch("toy", "a.txt")
    monkeypatch.setenv("NLPCOURSE_MIRROR", server.url)
    with pytest.raises(CorpusUnavailable, match="NLPCOURSE_OFFLINE"):
        fetch("toy", "b.txt")
    assert server.contacts == len(server.gets) == 1


def test_a_url_mirror_replaces_the_pinned_address(server, monkeypatch):
    monkeypatch.setenv("NLPCOURSE_MIRROR", f"{server.url}/room/")
    fetch("toy", "a.txt")
    assert server.gets == ["/room/toy/a.txt"]


@pytest.mark.parametrize("as_url", [False, True])
def test_a_folder_mirror_works_offline(mirror, monkeypatch, as_url):
    monkeypatch.setenv("NLPCOURSE_MIRROR", mirror.as_uri() if as_url else str(mirror))
    monkeypatch.setenv("NLPCOURSE_OFFLINE", "1")
    assert fetch("toy", "a.txt").read_bytes() == TEXT


def test_a_faulty_mirror_is_the_only_source(mirror, server):
    with pytest.raises(CorpusUnavailable, match=r"b\.txt cannot be read"):
        fetch("toy", "b.txt")
    (mirror / "toy" / "b.txt").write_bytes(b"other")
    with pytest.raises(CorpusUnavailable, match="wrong checksum"):
        fetch("toy", "b.txt")
    assert server.contacts == 0 and cached_files() == []


@pytest.mark.parametrize("value", ["no-such-folder", "gopher://127.0.0.1", "http://", "http://["])
def test_a_senseless_mirror_is_named(monkeypatch, value):
    monkeypatch.setenv("NLPCOURSE_MIRROR", value)
    with pytest.raises(CorpusUnavailable, match=r"is (not|neither) a"):
        fetch("toy", "a.txt")


def test_an_archive_may_be_packed_differently(mirror):
    members = {f"other/recordings/{name}": CLIPS[name] for name in reversed(CLIPS)}
    repacked = zipped({**members, "other/README": b"more", "other/demo.wav": b"more"})
    (mirror / "talk" / "clips.zip").write_bytes(repacked)
    assert fetch("talk", "clips.zip").read_bytes() == repacked


@pytest.mark.parametrize(
    "archive",
    [
        zipped({"recordings/0_a.wav": b"zero"}),
        zipped({"recordings/0_a.wav": b"zero", "recordings/1_a.wav": b"two"}),
        ARCHIVE[:-30],
    ],
    ids=["clip missing", "clip changed", "truncated"],
)
def test_an_archive_with_other_clips_is_refused(mirror, archive):
    (mirror / "talk" / "clips.zip").write_bytes(archive)
    with pytest.raises(CorpusUnavailable, match="wrong checksum"):
        fetch("talk", "clips.zip")


def test_an_unwritable_cache_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("NLPCOURSE_CACHE", str(tmp_path / "corpora.json"))
    with pytest.raises(CorpusUnavailable, match="NLPCOURSE_CACHE"):
        fetch("toy", "a.txt")


@pytest.mark.parametrize(("corpus", "file"), [("tyo", "a.txt"), ("toy", "../a.txt")])
def test_a_misspelt_name_is_not_mistaken_for_no_network(corpus, file):
    with pytest.raises(InputError, match=r"are (toy, talk|a\.txt, b\.txt)") as caught:
        fetch(corpus, file)
    assert not isinstance(caught.value, CorpusUnavailable)


def test_two_processes_share_one_download(server, tmp_path):
    script = (
        "import pathlib, sys\n"
        "from nlpcourse import corpora, corpus_catalogue\n"
        "corpus_catalogue.DATA = pathlib.Path(sys.argv[1])\n"
        "print('starting', flush=True)\n"
        "print(len(corpora.fetch('toy', 'a.txt').read_bytes()))\n"
    )
    command = [sys.executable, "-c", script, str(tmp_path)]
    server.faults = ["pause"]
    processes = [
        subprocess.Popen(command, cwd=settings.ROOT, stdout=subprocess.PIPE) for _ in range(2)
    ]
    assert [process.stdout.readline().strip() for process in processes] == [b"starting"] * 2
    assert server.halfway.wait(60)
    assert "a.txt" not in cached_files()
    server.released.set()
    assert [int(process.communicate()[0]) for process in processes] == [len(TEXT)] * 2
    assert len(server.gets) == 1


def test_data_lists_without_downloading(server):
    fetch("toy", "a.txt")
    listing = run_data().output
    for fact in ("A toy", "MB", "CC0", "Its makers", "1 of 2 files verified", "not downloaded"):
        assert fact in listing
    assert server.contacts == 1


def test_data_verify_fails_until_download_mends_the_cache():
    assert run_data("verify").exit_code == 0
    fetch("toy", "b.txt").write_bytes(b"broken")
    result = run_data("verify")
    assert "b.txt" in result.output
    assert isinstance(result.exception, InputError) and "download toy" in str(result.exception)
    assert run_data("download", "toy").exit_code == 0
    assert cached_files() == ["a.txt", "b.txt"]
    assert run_data("verify").exit_code == 0


def test_data_download_goes_on_after_a_failure(server):
    server.faults = [404]
    assert isinstance(run_data("download").exception, CorpusUnavailable)
    assert cached_files() == ["clips.zip"]


def test_data_download_fills_a_usable_mirror(tmp_path, monkeypatch):
    assert run_data("download", "--to", str(tmp_path / "stick")).exit_code == 0
    monkeypatch.setenv("NLPCOURSE_CACHE", str(tmp_path / "another cache"))
    monkeypatch.setenv("NLPCOURSE_MIRROR", str(tmp_path / "stick"))
    monkeypatch.setenv("NLPCOURSE_OFFLINE", "1")
    assert run_data("download").exit_code == 0
    assert cached_files() == ["a.txt", "b.txt", "clips.zip"]


def test_data_refuses_bad_arguments(server, tmp_path):
    assert "no corpus 'tyo'" in str(run_data("download", "toy", "tyo").exception)
    assert "--to goes with download" in str(run_data("verify", "--to", "x").exception)
    assert server.contacts == 0
    a_file = str(tmp_path / "corpora.json")
    assert "Cannot write" in str(run_data("download", "--to", a_file).exception)
