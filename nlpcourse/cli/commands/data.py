"""`nlpcourse data`: list, download and verify the public corpora."""

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from autograder.errors import InputError

if TYPE_CHECKING:
    from nlpcourse.corpora.catalogue import Corpus


class Action(StrEnum):
    LIST = "list"
    DOWNLOAD = "download"
    VERIFY = "verify"


def data(
    action: Annotated[Action, typer.Argument(help="What to do.")] = Action.LIST,
    names: Annotated[
        list[str] | None, typer.Argument(help="The corpora; all of them by default.")
    ] = None,
    to: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="With download: also fill DIR, for NLPCOURSE_MIRROR."),
    ] = None,
) -> None:
    """List, download or verify the public corpora."""
    from nlpcourse.corpora.catalogue import catalogue, find_corpus

    if to is not None and action is not Action.DOWNLOAD:
        raise InputError("--to goes with download: nlpcourse data download --to DIR")
    chosen = [find_corpus(name) for name in dict.fromkeys(names or catalogue())]
    if action is Action.DOWNLOAD:
        _download(chosen, to)
    elif action is Action.VERIFY:
        _verify(chosen)
    else:
        _list(chosen)


def _summary(states: list[str]) -> str:
    counts = Counter(states)
    if counts["missing"] == len(states):
        return "not downloaded"
    parts = [f"{counts['verified']} of {len(states)} files verified"]
    parts += [f"{counts[state]} {state}" for state in ("corrupt", "missing") if counts[state]]
    return ", ".join(parts)


def _list(chosen: list["Corpus"]) -> None:
    from nlpcourse.corpora import cache_state, corpora_folder

    for corpus in chosen:
        typer.secho(f"{corpus.name}: {corpus.title}", bold=True)
        typer.echo(f"  size     {corpus.size / 1e6:.1f} MB")
        typer.echo(f"  licence  {corpus.licence}")
        typer.echo(f"  credit   {corpus.credit}")
        typer.echo(f"  cache    {_summary([cache_state(f) for f in corpus.files.values()])}\n")
    typer.echo(f"The cache is {corpora_folder()}")


def _download(chosen: list["Corpus"], mirror: Path | None) -> None:
    from nlpcourse.corpora import CorpusUnavailable, copy_to_mirror, corpora_folder, fetch

    failures = []
    for corpus in chosen:
        try:
            for file in corpus.files.values():
                if mirror is None:
                    fetch(corpus.name, file.name)
                else:
                    copy_to_mirror(file, mirror)
        except CorpusUnavailable as error:  # the other corpora may still be within reach
            failures.append(str(error))
        else:
            typer.echo(f"{corpus.name}: ready in {(mirror or corpora_folder()) / corpus.name}")
    if failures:
        raise CorpusUnavailable("\n".join(failures))
    if mirror is not None:
        typer.echo(f"To use this copy, set NLPCOURSE_MIRROR to {mirror.resolve()}")


def _verify(chosen: list["Corpus"]) -> None:
    from nlpcourse.corpora import cache_state, cached_path

    damaged = []
    for corpus in chosen:
        states = {file: cache_state(file) for file in corpus.files.values()}
        typer.echo(f"{corpus.name}: {_summary(list(states.values()))}")
        for file, state in states.items():
            if state == "corrupt":
                typer.echo(f"  corrupt: {cached_path(file)}")
        if "corrupt" in states.values():
            damaged.append(corpus.name)
    if damaged:
        command = f"nlpcourse data download {' '.join(damaged)}"
        raise InputError(f"The cache holds corrupt files. Run `{command}` to replace them.")
