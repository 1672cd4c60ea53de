"""Follows a notebook's functions to everything else in the notebook that they use."""

import dis
import functools
import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any


def code_objects(code: CodeType) -> Iterator[CodeType]:
    """`code` and the functions, lambdas and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_objects(constant)


def names_in(code: CodeType) -> list[str]:
    """The global and attribute names that `code` mentions."""
    return list(dict.fromkeys(name for inner in code_objects(code) for name in inner.co_names))


@functools.lru_cache(maxsize=4096)
def globals_in(code: CodeType, action: str = "LOAD") -> tuple[str, ...]:
    """The global names that `code` reads, or with "STORE" assigns. `arc.label` reads no `label`."""
    operations = (f"{action}_GLOBAL", f"{action}_NAME")
    steps = (step for inner in code_objects(code) for step in dis.get_instructions(inner))
    return tuple(dict.fromkeys(step.argval for step in steps if step.opname in operations))


def functions_reached(*roots: object, modules: tuple[str, ...] = ("__main__",)) -> list[Any]:
    """The functions and methods, defined in `modules`, that `roots` are or may call."""
    found: dict[int, FunctionType] = {}
    seen: set[int] = set()
    waiting: list[Any] = list(reversed(roots))
    while waiting:
        item = waiting.pop()
        if id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, property):
            waiting.append(item.fget)
        elif isinstance(item, type):
            if str(item.__module__).startswith(modules):
                waiting += [*vars(item).values(), *item.__bases__]
        elif (wrapped := inspect.getattr_static(item, "__wrapped__", None)) is not None:
            waiting.append(item.__func__ if inspect.ismemberdescriptor(wrapped) else wrapped)
        elif isinstance(item, FunctionType) and str(item.__module__).startswith(modules):
            found[id(item)] = item
            waiting += [item.__globals__.get(name) for name in globals_in(item.__code__)]
    return list(found.values())


def names_reached(*roots: object) -> set[str]:
    return {name for found in functions_reached(*roots) for name in names_in(found.__code__)}
