"""Options that travel together: declared once, and spread into each interface's own keywords.

A bundle is a frozen dataclass whose fields are made by `option`. Code inside q3dist passes
bundles. Users see flat keywords, command-line options and form fields, all derived from them.
"""

import inspect
import textwrap
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import wraps
from typing import Any, ClassVar, Self, TypeVar

from q3dist.errors import one_of

Result = TypeVar("Result")


@dataclass(frozen=True)
class Option:
    """One option, as every interface describes it.

    Attributes
    ----------
    typed_as
        What a command line or a form gives, where Python takes more. None is for Python only.
    default_text
        The default in words, where its value would say nothing.
    """

    help: str
    choices: Sequence[str] = ()
    typed_as: Any = str
    default_text: str | None = None
    metavar: str | None = None
    name: str = ""
    default: Any = None
    annotation: Any = None


def option(default: Any, help: str, **details: Any) -> Any:
    """A field of a bundle. `details` are the attributes of `Option`."""
    details.setdefault("typed_as", str if default is None else type(default))
    return field(default=default, metadata={"option": Option(help, **details)})


@dataclass(frozen=True)
class Bundle:
    """Options that travel together. `heading` names them in a command's help."""

    heading: ClassVar[str | None] = None

    def __post_init__(self) -> None:
        for each in fields(self):
            choices, value = each.metadata["option"].choices, getattr(self, each.name)
            if choices and not (value is None and each.default is None):
                self._set(each.name, one_of(each.name, value, choices))

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    @classmethod
    def options(cls) -> list[Option]:
        return [
            replace(x.metadata["option"], name=x.name, default=x.default, annotation=x.type)
            for x in fields(cls)
        ]

    @classmethod
    def of(cls, **stated: Any) -> Self:
        """The bundle for the options that the user stated."""
        return cls(**stated)

    @classmethod
    def take(cls, keywords: dict[str, Any]) -> Self:
        """Remove this bundle's options from `keywords`, where None means not stated."""
        own = {x.name: keywords.pop(x.name) for x in fields(cls) if x.name in keywords}
        return cls.of(**{name: value for name, value in own.items() if value is not None})


def takes_options(
    *, without: Collection[str] = (), defaults: Mapping[str, object] = {}
) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Replace each parameter whose type is a bundle by the bundle's options, as keywords.

    The signature and the docstring list them. A parameter of the function's own hides an option
    of the same name.
    """

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        signature = inspect.signature(function)
        bundles = {
            name: each.annotation
            for name, each in signature.parameters.items()
            if isinstance(each.annotation, type) and issubclass(each.annotation, Bundle)
        }
        own = {name: each for name, each in signature.parameters.items() if name not in bundles}
        spread = {
            each.name: replace(each, default=defaults.get(each.name, each.default))
            for bundle in bundles.values()
            for each in bundle.options()
            if each.name not in {*without, *own}
        }

        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Result:
            if unknown := keywords.keys() - own.keys() - spread.keys():
                raise TypeError(
                    f"{function.__name__}() got an unexpected keyword argument {min(unknown)!r}"
                )
            given = {name: keywords.pop(name) for name in spread.keys() & keywords.keys()}
            stated = {**defaults, **{name: x for name, x in given.items() if x is not None}}
            built = {name: bundle.take(stated) for name, bundle in bundles.items()}
            return function(*arguments, **keywords, **built)

        keyword = inspect.Parameter.KEYWORD_ONLY
        listed = [
            inspect.Parameter(name, keyword, default=each.default, annotation=each.annotation)
            for name, each in spread.items()
        ]
        call.__signature__ = signature.replace(parameters=[*own.values(), *listed])  # type: ignore[attr-defined]
        call.__doc__ = _documented(inspect.getdoc(function) or "", list(spread.values()))
        return call

    return decorate


def described(each: Option) -> str:
    """An option's help, with its choices."""
    return each.help + (f" One of: {', '.join(each.choices)}." if each.choices else "")


def _documented(docstring: str, options: Sequence[Option]) -> str:
    """The docstring with the options in place of its line `**options`."""
    entries = [
        f"{each.name}\n" + textwrap.indent(textwrap.fill(described(each), 92), "    ")
        for each in options
    ]
    return docstring.replace("**options", "\n".join(entries))
