"""The public corpora listed in data/corpora.json, and how to tell a true copy of each file."""

import functools
import hashlib
import json
import lzma
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from autograder.errors import InputError
from nlpcourse.settings import DATA

# What zipfile raises depends on which byte is damaged.
_UNREADABLE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)


@dataclass(frozen=True)
class CorpusFile:
    corpus: str
    name: str
    url: str
    size: int
    sha256: str
    clips: int | None = None  # when set, the file is a zip and sha256 is of the clips inside

    def matches(self, path: Path) -> bool:
        try:
            if self.clips is not None:
                return _count_and_hash_clips(path) == (self.clips, self.sha256)
            with path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest() == self.sha256
        except _UNREADABLE:
            return False


@dataclass(frozen=True)
class Corpus:
    name: str
    title: str
    credit: str
    licence: str
    files: dict[str, CorpusFile]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files.values())


def _count_and_hash_clips(archive_path: Path) -> tuple[int, str]:
    """Hash the bare name and then the bytes of each recordings/*.wav, in name order."""
    digest = hashlib.sha256()
    with zipfile.ZipFile(archive_path) as archive:
        members = map(PurePosixPath, archive.namelist())
        clips = sorted((clip.name, str(clip)) for clip in members if clip.match("recordings/*.wav"))
        for name, member in clips:
            digest.update(name.encode())
            digest.update(archive.read(member))
    return len(clips), digest.hexdigest()


def read_catalogue(path: Path) -> dict[str, Corpus]:
    corpora = {}
    for corpus, entry in json.loads(path.read_text(encoding="utf-8")).items():
        files = {
            name: CorpusFile(
                corpus,
                name,
                url=file["url"],
                size=file["bytes"],
                sha256=file["clips_sha256" if "clips" in file else "sha256"],
                clips=file.get("clips"),
            )
            for name, file in entry["files"].items()
        }
        corpora[corpus] = Corpus(corpus, entry["title"], entry["credit"], entry["licence"], files)
    return corpora


@functools.cache
def catalogue() -> dict[str, Corpus]:
    return read_catalogue(DATA / "corpora.json")


def find_corpus(name: str) -> Corpus:
    if name not in catalogue():
        raise InputError(f"There is no corpus {name!r}. The corpora are {', '.join(catalogue())}.")
    return catalogue()[name]


def find_file(corpus: str, name: str) -> CorpusFile:
    files = find_corpus(corpus).files
    if name not in files:
        raise InputError(f"{corpus} has no file {name!r}. Its files are {', '.join(files)}.")
    return files[name]
