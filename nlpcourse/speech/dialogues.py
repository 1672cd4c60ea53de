"""The scripts that the speaking model learns from: saying a word, and answering with the next."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from torch import Tensor

from nlpcourse.batching import bucketed_batches
from nlpcourse.speech import EPAD, PAD
from nlpcourse.speech.codecs import Codec, encode_every_way
from nlpcourse.speech.recordings import Recordings

__all__ = ["OPENING", "Lexicon", "Script", "Speech", "Talker", "scripts", "until_silence"]

Speech = tuple[int, Tensor]  # the frame at which it starts, and its (frames, 8) tokens
OPENING = 2  # frames before anyone speaks: the voice's token, then PAD or EPAD
_TAIL = 3
_LONGEST_WAIT = 3
_FRAMES_IN_A_BATCH = 400


class Script(NamedTuple):
    voice: int  # text tokens, these two
    word: int
    own: Speech
    user: Speech


@dataclass(frozen=True)
class Lexicon:
    """The text stream's vocabulary: PAD, EPAD, the words, and a token for each voice."""

    words: list[str]
    voices: list[str]

    def __len__(self) -> int:
        return EPAD + 1 + len(self.words) + len(self.voices)

    def word(self, word: str) -> int:
        return EPAD + 1 + self.words.index(word)

    def voice(self, voice: str) -> int:
        return EPAD + 1 + len(self.words) + self.voices.index(voice)

    def after(self, word: str) -> str:
        """The right reply. The last word is followed by the first."""
        return self.words[(self.words.index(word) + 1) % len(self.words)]

    def spell(self, tokens: Tensor) -> list[str]:
        names = {PAD: "PAD", EPAD: "EPAD"}
        names.update({self.word(word): word for word in self.words})
        return [names.get(token, "voice") for token in tokens.tolist()]

    def first_word(self, tokens: Tensor) -> str:
        words = {self.word(word): word for word in self.words}
        return next((words[token] for token in tokens.tolist() if token in words), "")


@dataclass(frozen=True)
class Talker:
    """A trained model, with all that it needs to be heard."""

    model: Any = field(repr=False)
    codec: Codec = field(repr=False)
    lexicon: Lexicon = field(repr=False)
    longest: int = field(repr=False)  # frames to allow for one word
    training_seconds: float


def scripts(codec: Codec, clips: Recordings, seed: int = 0) -> Iterator[tuple[list[Script], int]]:
    """Batches of scripts, each with the number of frames that holds them. Half have a question."""
    versions, rng = encode_every_way(codec, clips), random.Random(seed)
    lexicon, nothing = Lexicon(clips.words, clips.voices), versions[0][0][:0]
    questions: dict[str, list[int]] = {word: [] for word in lexicon.words}
    for number, clip in enumerate(clips):
        questions[lexicon.after(clip.word)].append(number)

    def script(number: int, asked: bool) -> Script:
        clip, start, user = clips[number], OPENING, (OPENING, nothing)
        if asked:
            question = rng.choice(versions[rng.choice(questions[clip.word])])
            user = (OPENING + rng.randint(0, _LONGEST_WAIT), question)
            start = user[0] + len(question) + 2  # a frame of silence, then EPAD
        own = (start, rng.choice(versions[number]))
        return Script(lexicon.voice(clip.voice), lexicon.word(clip.word), own, user)

    while True:
        epoch = [script(number, asked) for number in range(len(clips)) for asked in (False, True)]
        lengths = [each.own[0] + len(each.own[1]) + _TAIL for each in epoch]
        left = len(epoch)
        for rows in bucketed_batches(lengths, _FRAMES_IN_A_BATCH, rng.getrandbits(32)):
            yield [epoch[row] for row in rows], max(lengths[row] for row in rows)
            if not (left := left - len(rows)):
                break


def until_silence(tokens: Tensor, pause: Tensor) -> Tensor:
    """The (frames, 8) of one word: up to the second silent frame in a row after any sound."""
    heard, quiet = False, 0
    for frame, semantic in enumerate(tokens[:, 0].tolist()):
        quiet = quiet + 1 if semantic == pause[0] else 0
        heard = heard or not quiet
        if heard and quiet == 2:
            return tokens[:frame]
    return tokens
