"""Labelled recordings of single words: the Free Spoken Digits, synthetic ones, or a user's."""

import functools
import unicodedata
import zipfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from torch import Tensor

from autograder.errors import InputError
from nlpcourse import corpora
from nlpcourse.settings import by_scale, scale
from nlpcourse.speech import RATE, synthesiser
from nlpcourse.speech.audio import from_bytes, read_audio, tidied
from nlpcourse.support.notices import banner

__all__ = [
    "FSDD",
    "MAX_CLIPS",
    "MAX_WORD_SECONDS",
    "Clip",
    "Corpus",
    "Recordings",
    "load_digits",
    "plain_word",
    "read_folder",
]

FSDD = "Free Spoken Digits"
MAX_CLIPS, MAX_WORD_SECONDS = 10_000, 3
_SUFFIXES = (".wav", ".flac", ".ogg", ".aif", ".aiff", ".mp3")


class Clip(NamedTuple):
    wave: Tensor
    word: str
    voice: str


class Recordings(list[Clip]):
    @property
    def waves(self) -> list[Tensor]:
        return [clip.wave for clip in self]

    @property
    def words(self) -> list[str]:
        """Each once, in order: 9 comes before 10."""
        return sorted({c.word for c in self}, key=lambda w: (len(w) * w.isdecimal(), w))

    @property
    def voices(self) -> list[str]:
        return sorted({clip.voice for clip in self})

    def __repr__(self) -> str:
        return f"<{len(self):,} recordings>"


class Corpus(NamedTuple):
    name: str
    train: Recordings
    dev: Recordings
    test: Recordings

    def __repr__(self) -> str:
        sizes = f"{len(self.train):,} to train on, {len(self.dev)} dev and {len(self.test)} test"
        return f"{self.name}: {len(self.train.voices)} voices; {sizes}"


def load_digits() -> Corpus:
    """Takes 0 to 4 are the corpus's own test set. We keep 5 to 9 for development."""
    try:
        name, takes = FSDD, _read_fsdd(corpora.fetch("fsdd", "recordings.zip"), scale() == "quick")
    except corpora.CorpusUnavailable as error:
        banner(f"Using the starter voices, which are synthetic and easier than real. {error}")
        name, takes = "Starter voices", _synthesise(_wanted_takes(scale() == "quick"))
    name += by_scale(quick=" (a small sample)", standard="", full="")
    parts = (range(10, 50), range(5, 10), range(5))
    return Corpus(name, *(Recordings(c for take, c in takes if take in part) for part in parts))


def _wanted_takes(few: bool) -> tuple[int, ...]:
    return (0, 5, 10, 11) if few else tuple(range(50))


@functools.cache
def _read_fsdd(path: Path, few: bool) -> list[tuple[int, Clip]]:
    takes = []
    with zipfile.ZipFile(path) as archive:
        for member in sorted(map(PurePosixPath, archive.namelist())):
            if member.match("recordings/*.wav"):
                word, voice, take = member.stem.split("_")
                if int(take) in _wanted_takes(few):
                    wave = tidied(from_bytes(archive.read(str(member)), member.name))
                    takes.append((int(take), Clip(wave, word, voice)))
    return takes


@functools.cache
def _synthesise(takes: Iterable[int]) -> list[tuple[int, Clip]]:
    return [
        (take, Clip(tidied(synthesiser.say(word, voice, take)), word, voice))
        for word in synthesiser.DIGITS
        for voice in synthesiser.VOICES
        for take in takes
    ]


def read_folder(folder: Path) -> Recordings:
    """Files are named WORD_VOICE_TAKE.wav, WORD_TAKE.wav or WORD.wav, or lie in a folder WORD."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder of recordings.")
    paths = []
    for path in folder.rglob("*"):
        hidden = any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        if path.suffix.lower() in _SUFFIXES and not hidden and path.is_file():
            paths.append(path)
        if len(paths) > MAX_CLIPS:
            raise InputError(f"{folder} holds more than the limit of {MAX_CLIPS:,} recordings.")
    # A folder that only wraps all the files, as unzipping leaves, names no word.
    named_by_folder = len({path.parent for path in paths}) > 1
    clips, silent = Recordings(), []
    for path in sorted(paths):
        wave = tidied(read_audio(path))
        if len(wave) > MAX_WORD_SECONDS * RATE:
            raise InputError(f"{path} has over {MAX_WORD_SECONDS} seconds of sound. Give one word.")
        word, *rest = plain_word(path.stem).split("_")
        voice = rest[0] if len(rest) > 1 else ""
        if named_by_folder and path.parent != folder:
            word = plain_word(path.parent.name)
        if len(word.split()) != 1:
            raise InputError(f"{path} must be labelled with one word, as in seven_1.wav.")
        if len(wave):
            clips.append(Clip(wave, word.strip(), voice))
        else:
            silent.append(path.name)
    if silent:
        banner(
            f"{len(silent)} of the recordings are silent, such as {silent[0]}, and are left out."
        )
    if not clips:
        raise InputError(f"{folder} holds no recording with sound in it ({', '.join(_SUFFIXES)}).")
    return clips


def plain_word(text: str) -> str:
    """macOS stores Hangul and accents in file names in a decomposed form."""
    return unicodedata.normalize("NFKC", text).casefold()
