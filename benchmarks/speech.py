"""The speech chapter's figures that its notebooks don't measure themselves.

    python benchmarks/speech.py designs|speed|mimi [--record]

designs  independent heads, shared and separate depth weights; with and without delay; three seeds
speed    generating with time and depth against a flattened model, both cached
mimi     the talking model trained on Mimi's tokens

--record rewrites the table in data/recorded/benchmarks/, which lessons 5.2 and 5.3 show.
"""

import argparse
import functools
import os
import statistics
import time
from collections.abc import Iterator
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from nlpcourse import settings
from nlpcourse.results import RECORD_VARIABLE, RECORDED, keep
from nlpcourse.speech import Config
from nlpcourse.speech.codecs import silence
from nlpcourse.speech.judge import train_judge
from nlpcourse.speech.mimi import Mimi
from nlpcourse.speech.recordings import FSDD, Corpus, load_digits
from nlpcourse.speech.studies import TokenisedSpeech
from nlpcourse.speedups import inference
from nlpcourse.work import work_for_tool

SEEDS, DESIGN_STEPS, MIMI_STEPS = (0, 1, 2), 800, 800
Study = tuple[pd.DataFrame, str, int]  # the table, its method, and the decimals to show

tokens, networks, streaming = (
    work_for_tool(f"05_moshi/{name}", (), None)
    for name in ("1_speech_tokens", "2_time_and_depth", "3_streaming")
)


def real_digits() -> Corpus:
    corpus = load_digits()
    if corpus.name != FSDD or settings.scale() != "standard":
        raise SystemExit("This needs the Free Spoken Digits, at the standard scale.")
    return corpus


def designs() -> Study:
    corpus = real_digits()
    speech = TokenisedSpeech(tokens.fit_codec(corpus.train), corpus.train, corpus.dev)
    pause, rows = silence(speech.codec), {}

    def delayed(delay: int, grid: Tensor) -> Tensor:
        return streaming.apply_delay(grid, [0] + [delay] * 7, pause)[:, : grid.shape[1]]

    for delay in (0, 1):
        for label, name, shared in [
            ("independent heads", "independent heads", False),
            ("shared depth weights", "time and depth", True),
            ("separate depth weights", "time and depth", False),
        ]:
            config = networks.SMALL._replace(shared_depth=shared)
            arrange, losses = functools.partial(delayed, delay), {}
            for seed in SEEDS:
                batches = speech.batches(arrange, seed)
                run = networks.train_design(
                    name, config, batches, DESIGN_STEPS, (speech, delay), seed
                )
                losses[f"seed {seed}"] = speech.dev_losses(run.model, arrange).mean().item()
            rows[f"{label}, delay {delay}"] = losses
    table = pd.DataFrame(rows).T
    return table.assign(mean=table.mean(axis=1)), f"nats a token; {FSDD}, dev set", 3


def sample(scores: Tensor) -> Tensor:
    return torch.multinomial(scores.softmax(dim=1), 1)[:, 0]


def with_depth(model: Any) -> Iterator[None]:
    """Yields after each frame."""
    frame, past = None, ()
    while True:
        z, past = streaming.temporal_step(model, frame, past, 1)
        frame = streaming.depth_steps(model.depth, z, sample(model.first_head(z)), sample)
        yield


def flattened(model: Any) -> Iterator[None]:
    x, past = model.start[None, None], ()
    while True:
        for k, table in enumerate(model.tables):
            z, past = model.temporal.extend(x, past)
            scores = model.depth(z, k - 1) if k else model.first_head(z)
            x = table(sample(scores[:, 0]))[:, None]
        yield


@inference()
def speed() -> Study:
    rows = {}
    for codebooks, frames in [(2, 50), (4, 50), (8, 12), (8, 50), (8, 250), (16, 50)]:
        config = Config((128,) * codebooks, spoken=codebooks)
        models = {flattened: networks.Flat(config), with_depth: networks.Moshi(config)}
        times: dict[Any, list[float]] = {generate: [] for generate in models}
        for _ in range(3):
            for generate, model in models.items():
                running, began = generate(model), time.perf_counter()
                for _ in range(frames):
                    next(running)
                times[generate].append(1000 * (time.perf_counter() - began) / frames)
        flat, depth = map(statistics.median, times.values())
        rows[f"{codebooks} codebooks, {frames} frames"] = [flat, depth, flat / depth]
    table = pd.DataFrame(rows, ["flattened (ms)", "time and depth (ms)", "times as fast"]).T
    return table, "mean time for a frame, one conversation, on two CPU cores; median of 3", 1


def mimi() -> Study:
    corpus, codec = real_digits(), Mimi()
    judge, asked = train_judge(corpus.train), [clip.word for clip in corpus.test]
    talker = streaming.train_talker(corpus.train, codec, networks, MIMI_STEPS)
    grids = {
        "real, through Mimi": codec.encode_all(corpus.test.waves),
        "generated digits": streaming.say(talker, asked, [clip.voice for clip in corpus.test]),
    }
    right = {
        name: judge.accuracy([codec.decode(grid) for grid in each], asked)
        for name, each in grids.items()
    }
    method = f"{FSDD}, test set; {len(asked)} of each; {MIMI_STEPS} steps on Mimi's tokens"
    return pd.Series(right).to_frame("right (%)"), method, 1


def main() -> None:
    studies = {
        "designs": (designs, "depth_designs"),
        "speed": (speed, "flat_speed"),
        "mimi": (mimi, "on_mimi"),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--record", action="store_true")
    arguments = parser.parse_args()
    study, name = studies[arguments.study]
    table, method, digits = study()
    print(table.round(digits).to_string())
    if arguments.record:
        os.environ[RECORD_VARIABLE] = str(RECORDED)
        keep(table, method, f"benchmarks/{name}", digits)


if __name__ == "__main__":
    main()
