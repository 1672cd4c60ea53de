"""UDPipe 1's parser with its default settings, given only words and UPOS tags, like ours.

Training takes about an hour on one core, so the model and its training time are kept:

    python benchmarks/udpipe_baseline.py TRAIN.conllu DEV.conllu FOLDER
"""

import json
import sys
import time
from pathlib import Path

from ufal import udpipe


def words_and_tags(treebank: Path) -> list[udpipe.Sentence]:
    reader = udpipe.InputFormat.newConlluInputFormat()
    reader.setText(treebank.read_text(encoding="utf-8"))
    sentences = []
    while reader.nextSentence(sentence := udpipe.Sentence()):
        for index in range(1, len(sentence.words)):
            word = sentence.words[index]
            word.lemma = word.xpostag = word.feats = word.deps = ""
        sentences.append(sentence)
    return sentences


def train(train_file: Path, dev_file: Path, folder: Path) -> float:
    """Train unless `folder` already holds the model. Returns the seconds that training took."""
    timing = folder / "training.json"
    if not timing.exists():
        splits = [udpipe.Sentences(words_and_tags(file)) for file in (train_file, dev_file)]
        error = udpipe.ProcessingError()
        start = time.process_time()
        model = udpipe.Trainer.train("morphodita_parsito", *splits, "none", "none", "", error)
        seconds = time.process_time() - start
        if error.occurred():
            raise RuntimeError(error.message)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "model.udpipe").write_bytes(model)
        timing.write_text(json.dumps({"cpu_seconds": seconds}), encoding="utf-8")
    return float(json.loads(timing.read_text(encoding="utf-8"))["cpu_seconds"])


def parse(test_file: Path, folder: Path) -> tuple[str, float]:
    """The parsed treebank as CoNLL-U, and the seconds spent parsing alone."""
    model = udpipe.Model.load(str(folder / "model.udpipe"))
    sentences = words_and_tags(test_file)
    for sentence in sentences:
        sentence.unlinkAllNodes()
    start = time.perf_counter()
    for sentence in sentences:
        model.parse(sentence, udpipe.Model.DEFAULT)
    seconds = time.perf_counter() - start
    writer = udpipe.OutputFormat.newConlluOutputFormat()
    return "".join(writer.writeSentence(sentence) for sentence in sentences), seconds


if __name__ == "__main__":
    print(f"{train(*map(Path, sys.argv[1:4])):.0f} CPU seconds")
