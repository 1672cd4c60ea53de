"""`nlpcourse speak`: the speech chapter's model, run from its notebooks."""

from pathlib import Path

import torch

from autograder.disk.writing import write_atomically
from autograder.errors import InputError
from nlpcourse.speech import RATE
from nlpcourse.speech.audio import wav_bytes
from nlpcourse.speech.layouts import DIGIT_NAMES
from nlpcourse.speech.recordings import load_digits, plain_word, read_folder
from nlpcourse.support.text_files import announce, check_output, listed
from nlpcourse.work import lesson_for

__all__ = ["MAX_WORDS", "speak", "words_to_say"]

MAX_WORDS = 200
_GAP = RATE // 10


def words_to_say(text: str, known: list[str]) -> list[str]:
    """A known word is itself, and any other number is read out digit by digit."""
    spelt = {word: word for word in known}
    for digit, name in enumerate(DIGIT_NAMES):
        if found := next((form for form in (str(digit), name) if form in known), None):
            spelt = {str(digit): found, name: found, **spelt}
    words = []
    for piece in plain_word(text).split():
        for part in piece if piece not in spelt and piece.isdecimal() else [piece]:
            if part not in spelt:
                some = ", ".join(known[:20]) + (", ..." if len(known) > 20 else "")
                raise InputError(f"The model can't say {part[:40]!r}. It knows: {some}.")
            words.append(spelt[part])
    if not words:
        raise InputError("There is nothing to say. Give some digits, such as 42.")
    if len(words) > MAX_WORDS:
        raise InputError(f"That is {len(words):,} words, and the limit is {MAX_WORDS}.")
    return words


def speak(
    text: str,
    out: Path,
    seed: int = 0,
    train: Path | None = None,
    answers: Path | None = None,
    word_from: str | None = None,
    per_word: int | None = None,
) -> float:
    """Returns the seconds of sound written."""
    if out.suffix.lower() != ".wav":
        raise InputError(f"--out {out} must end in .wav.")
    if train and out.resolve().is_relative_to(train.resolve()):
        raise InputError(f"--out {out} is among the recordings in {train}. Name another folder.")
    if train:
        clips = read_folder(train, word_from, per_word, text)
    elif word_from or per_word:
        raise InputError("--word-from and --per-word describe your recordings. Give --train too.")
    else:
        clips = (corpus := load_digits()).train
        announce(corpus.name, f"{len(clips):,} recordings of the words {listed(clips.words)}")
    words = words_to_say(text, clips.words)
    check_output(out)
    tokens, networks, streaming = (
        lesson_for("speak", f"05_moshi/{lesson}", answers)
        for lesson in ("1_speech_tokens", "2_time_and_depth", "3_streaming")
    )
    talker = streaming.train_talker(clips, tokens.fit_codec(clips), networks)
    # A voice that recorded all the words, if there is one.
    lacks = {v: set(words) - {c.word for c in clips if c.voice == v} for v in clips.voices}
    able = [voice for voice in lacks if len(lacks[voice]) == min(map(len, lacks.values()))]
    spoken = streaming.say(talker, words, [able[seed % len(able)]] * len(words), seed)
    waves = [torch.nn.functional.pad(talker.codec.decode(each), (0, _GAP)) for each in spoken]
    write_atomically(out, wav_bytes(wave := torch.cat(waves)))
    return len(wave) / RATE
