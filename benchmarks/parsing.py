"""Our three parsers beside UDPipe 1 on UD English-EWT, scored by the official scorer.

    python benchmarks/parsing.py [--udpipe FOLDER]

Every model is cached with the time that its training took: ours in NLPCOURSE_CACHE, and UDPipe's
in FOLDER. --udpipe needs the `benchmarks` extra.
"""

import argparse
import functools
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from udtools import udeval

from nlpcourse import corpora
from nlpcourse.parsing import Sentence
from nlpcourse.parsing.tagger import train_tagger
from nlpcourse.treebank import format_treebank, read_treebank
from nlpcourse.work import work_for_tool

TIMED_RUNS = 3  # the fastest counts, for every parser alike


def official_scores(gold: Path, parsed: str, scratch: Path) -> tuple[float, float]:
    (path := scratch / "parsed.conllu").write_text(parsed, encoding="utf-8")
    scores = udeval.evaluate(*(udeval.load_conllu_file(str(file)) for file in (gold, path)))
    return 100 * scores["UAS"].f1, 100 * scores["LAS"].f1


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main(udpipe_folder: Path | None, scratch: Path) -> None:
    files = [
        corpora.fetch("ud-english-ewt", f"en_ewt-ud-{s}.conllu") for s in ("train", "dev", "test")
    ]
    train, test = read_treebank(files[0]), read_treebank(files[2])
    transitions = work_for_tool("01_parsing/2_transitions", (), None)
    neural = work_for_tool("01_parsing/3_neural", (), None)
    system, words = transitions.ArcStandard(train), sum(map(len, test))
    retagged = train_tagger(train)(test)
    rows, speeds = [], {}

    def add(name: str, parsed: str, from_predicted: str, training: float, parsing: float) -> None:
        uas, las = official_scores(files[2], parsed, scratch)
        with_predicted = official_scores(files[2], from_predicted, scratch)[1]
        speeds[name] = words / parsing
        figures = f"{uas:.2f} | {las:.2f} | {with_predicted:.2f} | {training:,.0f} s"
        rows.append(f"| {name} | {figures} | {speeds[name]:,.0f} |")

    for parser in (
        transitions.train_perceptron(train),
        neural.train_dense(train, system),
        neural.train_bilstm(train, system),
    ):
        training = parser.training_seconds
        parsed: list[Sentence] = parser.parse(test)
        parsing = min(seconds(functools.partial(parser.parse, test)) for _ in range(TIMED_RUNS))
        text = format_treebank(parsed)
        ours, theirs = (
            transitions.attachment_scores(test, parsed),
            official_scores(files[2], text, scratch),
        )
        if any(abs(a - b) > 1e-9 for a, b in zip(ours, theirs, strict=True)):
            raise SystemExit(f"{parser.name}: we score {ours}, and udeval {theirs}.")
        add(parser.name, text, format_treebank(parser.parse(retagged)), training, parsing)

    if udpipe_folder:
        import udpipe_baseline

        training = udpipe_baseline.train(files[0], files[1], udpipe_folder)
        text, parsing = min(
            (udpipe_baseline.parse(files[2], udpipe_folder) for _ in range(TIMED_RUNS)),
            key=lambda run: run[1],
        )
        (predicted := scratch / "retagged.conllu").write_text(format_treebank(retagged), "utf-8")
        add("UDPipe 1", text, udpipe_baseline.parse(predicted, udpipe_folder)[0], training, parsing)

    print("| Parser | UAS | LAS | LAS, predicted tags | Training | Words/s |\n" + "|---" * 6 + "|")
    print(*rows, sep="\n")
    pairs = zip(test, retagged, strict=True)
    right = sum(a == b for s, t in pairs for a, b in zip(s.tags, t.tags, strict=True))
    print(f"\nTagging accuracy: {right / words:.1%}. Our UAS and LAS equal udeval's.")
    for name in list(speeds)[:-1] if udpipe_folder else []:
        print(f"{name} parses {speeds[name] / speeds['UDPipe 1']:.1f} times as fast as UDPipe 1.")


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--udpipe", type=Path, metavar="FOLDER")
    with tempfile.TemporaryDirectory() as folder:
        main(arguments.parse_args().udpipe, Path(folder))
