"""Whose fault an error is, and its form in HTTP. The client reads that form back."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeGuard

from q3dist.arrays import to_json_types
from q3dist.errors import InputError, Place, Setting
from q3dist.execution.errors import Unavailable

MAX_MESSAGE = 500


def is_requesters_fault(error: BaseException) -> TypeGuard[InputError]:
    return isinstance(error, InputError) and not isinstance(error, Unavailable)


def describe_failure(error: BaseException) -> str:
    """One line that names the cause."""
    text = " ".join(str(error).split())
    named = text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"
    return named[:MAX_MESSAGE]


def invalid(faults: Sequence[Mapping[str, Any]]) -> InputError:
    """The first few of Pydantic's faults, each with its field but without the value sent."""
    parts: list[str | Setting] = []
    for fault in faults[:4]:
        if name := ".".join(map(str, fault["loc"])).removeprefix("query.")[:80]:
            parts += [Setting(name), ": "]
        parts += [fault["msg"].removeprefix("Value error, ") + ".", " "]
    return InputError(*parts[:-1])


def to_problem(error: InputError) -> dict[str, Any]:
    """The body of a refusal: see `schemas.Problem`."""
    parts = [x[:MAX_MESSAGE] if isinstance(x, str) else to_json_types(vars(x)) for x in error.parts]
    return {
        "detail": describe_failure(error),
        "parts": parts,
        "settings": [part for part in parts if not isinstance(part, str)],
        "place": error.place and vars(error.place),
    }


def from_problem(body: Mapping[str, Any]) -> InputError:
    parts = [x if isinstance(x, str) else Setting(**x) for x in body.get("parts", [body["detail"]])]
    return InputError(*parts, place=Place(**body["place"]) if body.get("place") else None)
