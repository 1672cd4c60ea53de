"""Each chapter's model, as a command that works on the user's own files."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

From = Annotated[
    Path | None,
    typer.Option("--from", metavar="DIR", help="Use your own answers, not the reference."),
]


def parse(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="CoNLL-U, or text with a sentence on each line.")
    ],
    train: Annotated[Path, typer.Option(metavar="FILE", help="A CoNLL-U treebank to learn from.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write CoNLL-U.")],
    answers: From = None,
) -> None:
    """Train the BiLSTM parser on a treebank (once; it is cached), and parse INPUT."""
    from nlpcourse.parsing.tool import parse_file

    scores = parse_file(source, train, out, answers)
    print(f"Wrote {out}")
    if scores:
        print("UAS {:.2f}\nLAS {:.2f}".format(*scores))


class Model(StrEnum):
    ENCDEC = "encdec"
    ATTENTION = "attention"
    TRANSFORMER = "transformer"


def translate(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A sentence on each line.")],
    train: Annotated[
        tuple[Path, Path],
        typer.Option(metavar="SRC TGT", help="Parallel text: two files whose lines match."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Gets a line for each of INPUT's.")],
    model: Annotated[Model, typer.Option(help="Which translator to train.")] = Model.TRANSFORMER,
    beam: Annotated[
        int, typer.Option(metavar="N", min=1, max=100, help="The beam's width; 1 is greedy.")
    ] = 5,
    answers: From = None,
) -> None:
    """Train a translator on parallel text (once; it is cached), and translate INPUT."""
    from nlpcourse.translation.tool import translate_file

    count = translate_file(source, train, out, model.value, beam, answers)
    print(f"Wrote {count:,} line{'' if count == 1 else 's'} to {out}")
