"""What a piece of compiled code does, without its file, line numbers or docstrings."""

import bisect
import dis
import functools
import itertools
from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple

from autograder.checking.reach import code_objects

_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")
_VARIABLE = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF")
_ABOUT_THE_SOURCE = ("__doc__", "__firstlineno__")


class Outline(NamedTuple):
    meaning: str
    reads: list[tuple[bool, tuple[str, ...]]]  # whether from a closure, and `a.b.c` as a path
    attributes: frozenset[str]  # of anything at all
    imports: list[str]


@functools.lru_cache(maxsize=4096)
def outline(code: CodeType) -> Outline:
    meanings, reads, attributes, imports = [], [], set(), []
    for inner in code_objects(code):
        steps = list(_steps(inner))
        meanings.append(_meaning(inner, steps))
        attributes |= {s.argval for s in steps if s.opname in (*_ATTRIBUTE, "IMPORT_FROM")}
        imports += [step.argval for step in steps if step.opname == "IMPORT_NAME"]
        for at, step in enumerate(steps):
            if step.opname in _VARIABLE:
                chain = itertools.takewhile(lambda s: s.opname in _ATTRIBUTE, steps[at + 1 :])
                path = (step.argval, *(link.argval for link in chain))
                reads.append((step.opname == "LOAD_DEREF", path))
    return Outline(repr(meanings), list(dict.fromkeys(reads)), frozenset(attributes), imports)


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    steps = [s for s in dis.get_instructions(code) if s.opname not in ("NOP", "EXTENDED_ARG")]
    notes = [
        at
        for at, s in enumerate(steps)
        if s.opname == "STORE_NAME" and s.argval in _ABOUT_THE_SOURCE
    ]
    return (step for at, step in enumerate(steps) if at not in notes and at + 1 not in notes)


def _meaning(code: CodeType, steps: list[dis.Instruction]) -> object:
    place = functools.partial(bisect.bisect_left, [step.offset for step in steps])

    def operand(step: dis.Instruction) -> object:
        if step.opcode in dis.hasjrel:
            return place(step.argval)
        value = code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.argval
        if isinstance(value, frozenset):
            return sorted(map(repr, value))
        return "code" if isinstance(value, CodeType) else value

    bytecode: Any = dis.Bytecode(code)
    guarded = [list(map(place, entry[:3])) for entry in bytecode.exception_entries]
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return parameters, [(step.opname, operand(step)) for step in steps], guarded
