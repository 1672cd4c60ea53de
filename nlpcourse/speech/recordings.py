"""Labelled recordings of single words: the Free Spoken Digits, synthetic ones, or a user's."""

import functools
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from torch import Tensor

from autograder.errors import InputError
from nlpcourse import corpora
from nlpcourse.settings import by_scale, scale
from nlpcourse.speech import RATE, synthesiser
from nlpcourse.speech.audio import from_bytes, is_audio, read_audio, tidied
from nlpcourse.speech.layouts import labelled, plain_word
from nlpcourse.support.notices import banner
from nlpcourse.support.text_files import announce, counted, listed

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
_UNDECODED = (".m4a", ".aac", ".webm", ".mp4", ".wma", ".amr", ".3gp", ".opus", ".sph", ".raw")
_MAX_FILES = 200_000
_NOISE = "_background_noise_"  # Speech Commands' long recordings of no word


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


def read_folder(
    folder: Path, word_from: str | None = None, per_word: int | None = None, text: str = ""
) -> Recordings:
    """Files are named WORD_VOICE_TAKE.wav, WORD_TAKE.wav or WORD.wav, or lie in a folder WORD.

    `word_from` says where the word is. Without it, `text`, which is to be said, can settle that.
    """
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder of recordings.")
    paths, left_out = _audio_files(folder)
    labels, place = labelled(folder, paths, word_from, text)
    if per_word:
        paths = _spread(labels, per_word)
    if len(paths) > MAX_CLIPS:
        share = max(1, MAX_CLIPS // len({word for word, _ in labels.values()}))
        raise InputError(
            f"{folder} holds more than the limit of {MAX_CLIPS:,} recordings. Give --per-word "
            f"{share} to use some of them."
        )
    clips, silent = Recordings(), []
    for path in paths:
        wave = tidied(read_audio(path))
        if len(wave) > MAX_WORD_SECONDS * RATE:
            raise InputError(f"{path} has over {MAX_WORD_SECONDS} seconds of sound. Give one word.")
        if len(wave):
            clips.append(Clip(wave, *labels[path]))
        else:
            silent.append(path.name)
    facts = [f"left out as {why}: {listed(names, 8)}" for why, names in left_out.items() if names]
    if silent:
        facts.append(f"left out: {len(silent):,} silent, such as {', '.join(silent[:8])}")
    if not clips:
        raise InputError(
            f"{folder} holds no recording with sound in it ({', '.join(_SUFFIXES)})."
            + "".join(f" Files were {fact}." for fact in facts[:1] if not silent)
        )
    unused = len(labels) - len(paths)
    announce(
        folder,
        f"{counted(len(clips), 'recording')} of {counted(len(clips.words), 'word')}, "
        f"{listed(clips.words)}, each taken from {place} (--word-from)",
        counted(len(clips.voices), "voice"),
        f"left out: {unused:,} beyond --per-word" if unused else "",
        *facts,
    )
    return clips


def _audio_files(folder: Path) -> tuple[list[Path], dict[str, list[str]]]:
    """The recordings in order, and the other files under the reason that they are left out."""
    paths, unread, noise = [], [], []
    for number, path in enumerate(folder.rglob("*")):
        if number == _MAX_FILES:
            raise InputError(f"{folder} holds more than the limit of {_MAX_FILES:,} files.")
        parts = path.relative_to(folder).parts
        if any(part.startswith((".", "__MACOSX")) for part in parts) or not path.is_file():
            continue
        if _NOISE in parts:
            noise = [_NOISE]
        elif path.suffix.lower() in _SUFFIXES or is_audio(path):
            paths.append(path)
        else:
            unread.append("/".join(parts))
    # Sound that we can't decode matters more than notes, so it is named first.
    unread.sort(key=lambda name: (not name.lower().endswith(_UNDECODED), name))
    return sorted(paths), {"no audio that can be read": unread, "noise": noise}


def _spread(labels: dict[Path, tuple[str, str]], most: int) -> list[Path]:
    """Evenly spaced, so that they are not all the first speaker's."""
    by_word = defaultdict(list)
    for path, (word, _) in labels.items():
        by_word[word].append(path)
    chosen = {each[n * len(each) // most] for each in by_word.values() for n in range(most)}
    return sorted(chosen)
