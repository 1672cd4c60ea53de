"""Trains our Transformer, then Joey NMT's for exactly as long, and compares them on the test set.

    python benchmarks/joey.py PYTHON [--steps N]

PYTHON is that of an environment with torch and joeynmt in it (docs/results.md). Ours is always
trained afresh, so that both are timed in one run.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from translators import lesson, multi30k, transformer

from nlpcourse.support.text_files import write_text
from nlpcourse.translation.data import Corpus
from nlpcourse.translation.scoring import bleu
from nlpcourse.translation.tokeniser import Tokeniser, tidy
from nlpcourse.translation.training import RECURRENT

BEAM, REPEATS = 5, 2
_SCHEDULE_POINTS = 1000


def write_data(folder: Path, corpus: Corpus, test: list[str], tokeniser: Tokeniser) -> None:
    sides = {"train.en": corpus.train.source, "train.fr": corpus.train.target, "test.en": test}
    sides |= {"dev.en": corpus.dev.source, "dev.fr": corpus.dev.target}
    sides["vocabulary.txt"] = tokeniser.pieces(range(4, len(tokeniser)))  # Joey adds its own four
    for name, lines in sides.items():
        write_text("".join(f"{tidy(line)}\n" for line in lines), folder / name)
    (folder / "pieces.model").write_bytes(tokeniser.processor.serialized_model_proto())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", metavar="PYTHON")
    parser.add_argument("--steps", type=int, default=RECURRENT.steps)
    arguments = parser.parse_args()
    corpus, training = multi30k(), lesson("04_transformer/3_training")
    # Joey batches sentences in the order given, so it gets them sorted by length.
    pairs = sorted(
        zip(corpus.test.source, corpus.test.target, strict=True), key=lambda p: len(p[0])
    )
    sources, references = map(list, zip(*pairs, strict=True))

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        os.environ["NLPCOURSE_CACHE"] = temporary
        ours = transformer(corpus.train, arguments.steps)
        search, times = lesson("02_seq2seq/3_decoding").beam_of(BEAM), []
        for _ in range(REPEATS):
            start = time.perf_counter()
            lines = ours.translate(sources, search)
            times.append(time.perf_counter() - start)

        write_data(folder, corpus, sources, ours.tokeniser)
        target_tokens = sum(len(ours.tokeniser.encode(line)) for line in corpus.train.target)
        job = {
            **asdict(training.SMALL),
            **asdict(training.RECIPE),
            "sentences": round(
                ours.training_tokens / arguments.steps / target_tokens * len(corpus.train)
            ),
            "seconds": ours.training_seconds,
            "schedule": [
                training.schedule(n + 1, _SCHEDULE_POINTS) for n in range(_SCHEDULE_POINTS)
            ],
            "beam": BEAM,
            "repeats": REPEATS,
        }
        write_text(json.dumps(job), folder / "job.json")
        script = Path(__file__).with_name("joey_baseline.py")
        subprocess.run([arguments.python, script, folder], check=True)
        theirs = json.loads((folder / "result.json").read_bytes())

    mine: dict[str, Any] = {
        "parameters": ours.parameters,
        "seconds": ours.training_seconds,
        "lines": lines,
    }
    mine |= {"tokens": ours.training_tokens, "decoding": min(times)}
    print("| System | Parameters | Training | Target tokens/s | Sentences/s | BLEU |")
    rates = []
    for name, run in [("Ours", mine), (f"Joey NMT {theirs['version']}", theirs)]:
        rates.append((run["tokens"] / run["seconds"], len(sources) / run["decoding"]))
        speeds = f"{run['seconds']:.0f} s | {rates[-1][0]:,.0f} | {rates[-1][1]:.0f}"
        print(
            f"| {name} | {run['parameters']:,} | {speeds} | {bleu(run['lines'], references):.2f} |"
        )
    training_ratio, decoding_ratio = (a / b for a, b in zip(*rates, strict=True))
    print(f"Ours trains {training_ratio:.2f} and decodes {decoding_ratio:.2f} times as fast.")


if __name__ == "__main__":
    main()
