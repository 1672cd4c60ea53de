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


def speak(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Digits, such as 7 or 42.")],
    out: Annotated[Path, typer.Option(metavar="FILE.wav", help="Where to write the sound.")],
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**32, help="Picks the voice and the take.")
    ] = 0,
    train: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Learn from your own recordings, named like yes_1.wav."),
    ] = None,
    answers: From = None,
) -> None:
    """Train the small Moshi on spoken digits (once; it is cached), and say TEXT."""
    from nlpcourse.speech import tool

    print(f"Wrote {tool.speak(text, out, seed, train, answers):.1f} seconds to {out}")


def confusion(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Completions: CSV, TSV or JSON Lines.")
    ],
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="The language of rows that name none.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write rates as CSV.")] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a report with the errors marked.")
    ] = None,
    words: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own English words, one on a line.")
    ] = None,
    answers: From = None,
) -> None:
    """Measure how often models' responses are in the wrong language."""
    from nlpcourse.confusion import report, tool

    rates, notes = tool.score_files(files, language, out, html, words, answers)
    table = report.readable(rates[rates["source"] == "all"]).drop(columns="source")
    table = table.map(lambda cell: "".join(filter(str.isprintable, str(cell))))
    print(table.to_string(index=False), f"\nPer cent. {report.FOOTNOTE}", *notes, sep="\n")
    for path in filter(None, [out, html]):
        print(f"Wrote {path}")
