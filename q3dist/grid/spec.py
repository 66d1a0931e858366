"""The spec of a grid: its axes, its replicates and its seed."""

import difflib
import math
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any, Final, NamedTuple, TypeAlias

import numpy as np

from q3dist import limits
from q3dist.errors import InputError, real_number, whole_number
from q3dist.grid.methods import Entry, read_entries
from q3dist.method import METHOD_OPTIONS, RESIDUALS, Q3Method, Sampling
from q3dist.null.design import Design
from q3dist.null.simulation import check_testable

AXES: Final = ("items", "n", "categories", "targeting", "person_sd", "item_spread", "threshold_gap")
MAX_GRID_CELLS = 20_000_000
MAX_SLAB_CELLS = 20_000
MAX_SPEC_BYTES = 1_000_000

SpecSource: TypeAlias = str | PathLike[str] | Mapping[str, Any]

# A grid of one method holds both residual types.
METHOD_KEYS: Final = tuple(name for name in METHOD_OPTIONS if name != "residuals")

_REQUIRED: Final = AXES[:4]
_DESIGN_DEFAULTS: Final = {x.name: x.default for x in fields(Design) if x.name not in _REQUIRED}
_OPTIONAL: Final = (*_DESIGN_DEFAULTS, *METHOD_KEYS, "methods", "replicates", "seed", "taper")


class Slab(NamedTuple):
    """The cells that share items, n and categories, by position on those axes: one Zarr chunk."""

    items: int
    n: int
    categories: int


@dataclass(frozen=True)
class GridSpec:
    """A rectangular grid of designs. Every axis is sorted and has no value twice.

    `replicates` holds at the smallest items, n and categories. From there the replicates fall as
    each of the three to the power of minus its `taper`, which is 0 unless stated, down to its
    `least`.
    """

    items: tuple[int, ...]
    n: tuple[int, ...]
    categories: tuple[int, ...]
    targeting: tuple[float, ...]
    person_sd: tuple[float, ...]
    item_spread: tuple[float, ...]
    threshold_gap: tuple[float, ...]
    methods: tuple[Entry, ...]
    lists_methods: bool  # if not, they are one method with each residual type
    replicates: int
    seed: int
    taper: dict[str, float]

    @classmethod
    def from_dict(cls, given: Mapping[str, Any]) -> "GridSpec":
        """Check the keys and values of a spec."""
        _check_keys(given, _REQUIRED, _OPTIONAL, "The spec")
        values = {**_DESIGN_DEFAULTS, **given}
        axes: dict[str, Any] = {name: _axis(name, values[name]) for name in AXES}
        shared = {name: values[name] for name in METHOD_KEYS if name in values}
        if isinstance(shared.get("program"), list | tuple):
            if "methods" in values:
                raise InputError("Give a list for program or for methods, not both.")
            values["methods"] = shared.pop("program")
        if lists_methods := "methods" in values:
            methods = read_entries(values["methods"], shared)
        else:
            one = replace(Q3Method.take(shared), program=None)
            methods = tuple(Entry(replace(one, residuals=kind)) for kind in RESIDUALS)
        spec = cls(
            **axes,
            methods=methods,
            lists_methods=lists_methods,
            **vars(Sampling.take(values)),
            taper=_taper(values.get("taper", {})),
        )
        spec._check_extent()
        return spec

    def to_dict(self) -> dict[str, Any]:
        """The spec with its defaults filled in, as JSON types."""
        method = {k: x for k, x in self.methods[0].method.to_dict().items() if k in METHOD_KEYS}
        return {
            **{name: list(getattr(self, name)) for name in self.axes},
            **({} if "threshold_gap" in self.axes else {"threshold_gap": self.threshold_gap[0]}),
            **({"methods": [x.to_dict() for x in self.methods]} if self.lists_methods else method),
            **{name: getattr(self, name) for name in ("replicates", "seed", "taper")},
        }

    @property
    def axes(self) -> tuple[str, ...]:
        """The store's dimensions. A single threshold gap is not one."""
        return AXES if len(self.threshold_gap) > 1 else AXES[:-1]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(getattr(self, name)) for name in self.axes)

    @property
    def has_differences(self) -> bool:
        return any(entry.against for entry in self.methods)

    def runs(self) -> dict[Q3Method, list[str]]:
        """The methods to simulate, each with the residual types that are wanted of it."""
        runs: dict[Q3Method, list[str]] = {}
        for method in (each for entry in self.methods for each in entry if each):
            kinds = runs.setdefault(replace(method, residuals="raw", program=None), [])
            kinds += [method.residuals] * (method.residuals not in kinds)
        return runs

    def slabs(self) -> Iterator[Slab]:
        return map(Slab._make, product(*map(range, self.shape[:3])))

    def design(self, slab: Slab, cell: tuple[int, ...]) -> Design:
        """The design at a position on the other axes of a slab."""
        positions = zip(AXES, (*slab, *cell, 0), strict=False)
        return Design(**{name: getattr(self, name)[at] for name, at in positions})

    def replicates_in(self, slab: Slab) -> int:
        """The replicates of each cell of a slab."""
        shares = (
            (getattr(self, name)[0] / getattr(self, name)[at]) ** self.taper[name]
            for name, at in zip(Slab._fields, slab, strict=True)
        )
        least = min(int(self.taper.get("least", limits.MIN_REPLICATES)), self.replicates)
        return max(least, round(self.replicates * math.prod(shares)))

    def distinct_targeting(self) -> tuple[list[float], list[int]]:
        """The sizes of the targeting values, ascending, and where each first occurs on the axis."""
        sizes, positions = np.unique(np.abs(self.targeting), return_index=True)
        return sizes.tolist(), positions.tolist()

    def _check_extent(self) -> None:
        for gap in (0, -1):  # the largest must fit the limits
            self.design(Slab(-1, -1, -1), (0, 0, -1, gap))
        for method in self.runs():
            check_testable(self.n[0], method)
        for what, shape, limit in (
            ("cells", self.shape, MAX_GRID_CELLS),
            (f"combinations of {', '.join(self.axes[3:])}", self.shape[3:], MAX_SLAB_CELLS),
        ):
            if math.prod(shape) > limit:
                raise InputError(
                    f"The spec has {math.prod(shape):,} {what}; the limit is {limit:,}."
                )


def read_spec(source: SpecSource) -> GridSpec:
    """Read a spec from a TOML file or a mapping."""
    if isinstance(source, Mapping):
        return GridSpec.from_dict(source)
    path = Path(source).expanduser()
    try:
        if path.stat().st_size > MAX_SPEC_BYTES:
            raise InputError(f"It is too large for a spec: over {MAX_SPEC_BYTES:,} bytes.")
        return GridSpec.from_dict(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except InputError as error:  # as plain text, since these are the file's keys and not options
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"Cannot read the spec {path}: {error.strerror}.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a TOML file in UTF-8: {error}.") from error


def _check_keys(
    given: Mapping[str, Any], required: tuple[str, ...], optional: tuple[str, ...], what: str
) -> None:
    known = (*required, *optional)
    for key in given:
        if key not in known:
            close = difflib.get_close_matches(str(key).lower(), known, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"The keys are {', '.join(known)}."
            raise InputError(f"{what} has an unknown key, {key!r}. {hint}")
    if absent := [key for key in required if key not in given]:
        raise InputError(f"{what} lacks {', '.join(absent)}.")


def _axis(name: str, values: object) -> tuple[Any, ...]:
    listed = list(values) if isinstance(values, list | tuple | range | np.ndarray) else [values]
    if not listed:
        raise InputError(f"The spec's {name} is empty.")
    smallest: dict[str, Any] = {"items": limits.MIN_ITEMS, "n": 3, "categories": 2, "targeting": 0}
    return tuple(sorted({getattr(Design(**{**smallest, name: value}), name) for value in listed}))


def _taper(given: object) -> dict[str, float]:
    if not isinstance(given, Mapping):
        raise InputError("taper must be a table, such as { items = 1, n = 0.5 }.")
    _check_keys(given, (), (*Slab._fields, "least"), "The taper")
    taper = {name: real_number(f"taper.{name}", given.get(name, 0), 0, 4) for name in Slab._fields}
    if "least" in given:
        most = limits.MAX_REPLICATES
        taper["least"] = whole_number("taper.least", given["least"], limits.MIN_REPLICATES, most)
    return taper
