"""The studies that are too long for a notebook, scored on Multi30k's dev set with a beam of 5.

    python benchmarks/translation_studies.py budgets|ablations [--record]

budgets    trains each translator separately for several numbers of steps
ablations  trains the Transformer briefly without one part at a time, with several seeds

--record rewrites the table in data/recorded/benchmarks/, which lesson 4.3 shows.
"""

import argparse
import os
from collections.abc import Callable

import pandas as pd
from translators import ABLATIONS, MODELS, lesson, multi30k, trained, transformer

from nlpcourse.results import RECORD_VARIABLE, RECORDED, keep
from nlpcourse.translation.data import ParallelText
from nlpcourse.translation.scoring import bleu
from nlpcourse.translation.training import RECURRENT
from nlpcourse.translation.translator import Translator

BUDGETS = (300, 1000, RECURRENT.steps)
ABLATION_STEPS, SEEDS = 600, (0, 1)

Score = Callable[[Translator], float]


def budgets(text: ParallelText, score: Score) -> tuple[pd.DataFrame, str]:
    runs = [(model, steps) for steps in BUDGETS for model in MODELS]
    points: dict[str, dict[float, float]] = {model: {} for model in MODELS}
    for model, steps in [*runs, ("Transformer", None)]:
        translator = trained(model, text, steps)
        points[model][round(translator.training_seconds, 1)] = score(translator)
    return pd.DataFrame(points).sort_index(), "two cores"


def ablations(text: ParallelText, score: Score) -> tuple[pd.DataFrame, str]:
    scores = {
        f"BLEU, seed {seed}": {
            name: score(transformer(text, ABLATION_STEPS, name, seed)) for name in ABLATIONS
        }
        for seed in SEEDS
    }
    table = pd.DataFrame(scores)
    return table.assign(mean=table.mean(axis=1)), f"{ABLATION_STEPS} steps of training"


def main() -> None:
    studies = {"budgets": budgets, "ablations": ablations}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--record", action="store_true")
    arguments = parser.parse_args()
    corpus, search = multi30k(), lesson("02_seq2seq/3_decoding").beam_of(5)

    def score(translator: Translator) -> float:
        return bleu(translator.translate(corpus.dev.source, search), corpus.dev.target)

    table, method = studies[arguments.study](corpus.train, score)
    print(table.round(1).to_string(na_rep=""))
    if arguments.record:
        os.environ[RECORD_VARIABLE] = str(RECORDED)
        keep(table, f"{corpus.name}, dev set; {method}", f"benchmarks/{arguments.study}")


if __name__ == "__main__":
    main()
