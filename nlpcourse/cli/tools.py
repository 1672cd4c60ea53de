"""Each chapter's model, as a command that works on the user's own files."""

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
