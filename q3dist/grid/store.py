"""The Zarr store of a grid.

Only the client of a build writes, a whole chunk at a time. Chunks carry a checksum, and a cell is
finished when every variable has its values, so no crash can leave a cell that is half there.
"""

from contextlib import suppress
from dataclasses import dataclass, fields
from os import fspath
from typing import Any, Final, Literal

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.abc.store import Store
from zarr.storage import MemoryStore

from q3dist.arrays import Flags
from q3dist.errors import InputError
from q3dist.grid import locations
from q3dist.grid.locations import Files, Location
from q3dist.grid.methods import label
from q3dist.grid.pairing import BANDS, TERMS
from q3dist.grid.spec import GridSpec, Slab
from q3dist.method import RESIDUALS
from q3dist.null.distribution import SparseCounts
from q3dist.version import METHOD_VERSION

FORMAT: Final = "q3dist grid"
FORMAT_VERSION: Final = 2
PROBABILITIES: Final = (
    0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.925, 0.95, 0.975, 0.98, 0.99, 0.995, 0.998, 0.999,
)  # fmt: skip
ALPHAS: Final = tuple(round(1 - probability, 6) for probability in PROBABILITIES)

Values = dict[str, NDArray[Any]]  # by variable


@dataclass(frozen=True)
class Variable:
    dimensions: tuple[str, ...]  # after the axes and the methods
    by_method: bool
    dtype: str
    unfinished: float
    meaning: str


VARIABLES: Final = {
    "q3_max": Variable(("probability",), True, "float32", np.nan, "null quantile of Q3,max"),
    "q3_star": Variable(("probability",), True, "float32", np.nan, "null quantile of Q3,*"),
    "sparse": Variable(("sparse_case",), True, "int64", -1, "count of a sparse-data case"),
    "replicates": Variable(
        (), False, "int32", 0, "replicates behind the cell; 0 while it is unfinished"
    ),
    "difference": Variable(
        ("band", "term"), True, "float32", np.nan, "mean difference from the method it is against"
    ),
}


class GridStore:
    """An open grid: its spec, and its variables by slab."""

    def __init__(self, location: Location, store: Store) -> None:
        self.name = fspath(location)
        self._mode: Literal["r", "r+"] = "r" if store.read_only else "r+"
        self.group = zarr.open_group(store, mode=self._mode, zarr_format=3, use_consolidated=False)
        attributes: dict[str, Any] = self.group.attrs.asdict()
        if attributes.get("format") != FORMAT:
            raise InputError(f"{self.name} is a Zarr store, but not a q3dist grid.")
        if attributes["format_version"] > FORMAT_VERSION:
            raise InputError(f"{self.name} was written by a newer q3dist. Upgrade to read it.")
        self.spec = GridSpec.from_dict(attributes["spec"])
        self.method_version: int = attributes["method_version"]
        self._arrays: dict[str, zarr.Array[Any]] = {}

    @classmethod
    def open(cls, location: Location) -> "GridStore":
        """Open an existing grid for reading."""
        with locations.reporting_access(location):
            try:
                return cls(location, locations.open_store(location, read_only=True))
            except InputError:
                raise
            except (FileNotFoundError, NotADirectoryError) as error:
                raise InputError(f"There is no readable grid at {fspath(location)}.") from error
            except locations.DAMAGE as error:
                raise InputError(
                    f"There is no readable grid at {fspath(location)}: the file that describes it "
                    "is damaged. Restore a copy, or build the grid again under another name."
                ) from error

    @classmethod
    def find(cls, location: Location, spec: GridSpec) -> "GridStore | None":
        """The grid that `spec` has begun here, or None in an empty place. All else is refused."""
        with locations.reporting_access(location):
            locations.open_store(location, read_only=False)  # refuses a zip file
            try:
                names = locations.top_level_names(locations.open_store(location, read_only=True))
            except FileNotFoundError:
                return None
        if all(name.startswith("zarr.") and name.endswith(".partial") for name in names):
            return None
        if locations.ROOT_FILE not in names:
            raise InputError(f"{fspath(location)} holds other files. Name a new or empty folder.")
        grid = cls.open(location)
        grid._check_continues(spec)
        return grid

    @classmethod
    def prepare(cls, location: Location, spec: GridSpec) -> "GridStore":
        """Open the grid of `spec` for writing, and write whatever it lacks or has damaged."""
        cls.find(location, spec)
        with locations.reporting_access(location):
            store = locations.open_store(location, read_only=False)
            files = locations.consolidate(lay_out(spec))
            root = {locations.ROOT_FILE: files.pop(locations.ROOT_FILE)}
            if not locations.has_file(store, locations.ROOT_FILE):
                locations.put_files(store, root)
            cls(location, store)._check_continues(spec)  # another build may have come first
            faulty = {key: x for key, x in files.items() if not locations.holds(store, key, x)}
            locations.put_files(store, faulty)
            return cls(location, store)

    def _check_continues(self, spec: GridSpec) -> None:
        ours, theirs = spec.to_dict(), self.spec.to_dict()
        if differing := [key for key in ours | theirs if ours.get(key) != theirs.get(key)]:
            details = "; ".join(
                f"{key} {theirs.get(key, 'left out')}, not {ours.get(key, 'left out')}"
                for key in differing
            )
            raise InputError(
                f"{self.name} was built from another spec ({details}). It is untouched: "
                "name a new store."
            )
        if self.method_version != METHOD_VERSION:
            raise InputError(
                f"{self.name} was built with method version {self.method_version}, and this "
                f"q3dist has {METHOD_VERSION}. Lookups can use it, but to build, name a new store."
            )

    def array(self, name: str) -> "zarr.Array[Any]":
        if name not in self._arrays:
            self._arrays[name] = zarr.open_array(self.group.store_path / name, mode=self._mode)
        return self._arrays[name]

    def read(self, name: str, where: Any = ...) -> NDArray[Any]:
        """Part of a variable or coordinate."""
        with locations.reporting_access(self.name):
            try:
                return np.asarray(self.array(name)[where])
            except (FileNotFoundError, *locations.DAMAGE) as error:
                step = "Publish it" if locations.is_zip(self.name) else "Run its build"
                raise InputError(
                    f"{self.name} is incomplete or damaged in {name}. {step} again."
                ) from error

    def read_slab(self, slab: Slab) -> Values:
        """A slab's variables. What is absent or damaged reads as unfinished."""
        values = blank_slab(self.spec)
        for name in values:
            with (
                locations.reporting_access(self.name),
                suppress(FileNotFoundError, *locations.DAMAGE),
            ):
                values[name] = np.array(self.array(name)[slab])
        return values

    def write_slab(self, slab: Slab, values: Values) -> None:
        with locations.reporting_access(self.name):
            for name in values:
                self.array(name)[slab] = values[name]


def finished_cells(values: Values) -> Flags:
    """Which cells of a slab have all their values."""
    has_gaps = np.isnan(values["q3_max"]) | np.isnan(values["q3_star"])
    counted = (values["sparse"] >= 0).all(axis=(-2, -1))
    if "difference" in values:
        counted &= ~np.isnan(values["difference"]).any(axis=(-3, -2, -1))
    return np.asarray((values["replicates"] > 0) & counted & ~has_gaps.any(axis=(-2, -1)))


def blank_slab(spec: GridSpec) -> Values:
    lengths = {name: len(labels) for name, labels in _labels(spec).items()}
    return {
        name: np.full(
            (*spec.shape[3:], *(lengths[dimension] for dimension in dimensions)),
            VARIABLES[name].unfinished,
            VARIABLES[name].dtype,
        )
        for name, dimensions in variables_of(spec).items()
    }


def method_dimension(spec: GridSpec) -> str:
    return "method" if spec.lists_methods else "residuals"


def new_group(files: Files, spec: GridSpec, **labels: tuple[Any, ...]) -> zarr.Group:
    """A group with the spec and the coordinates. `labels` replace those after the methods."""
    attributes = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "method_version": METHOD_VERSION,
        "seed": spec.seed,
        "spec": spec.to_dict(),
    }
    group = zarr.create_group(MemoryStore(files), attributes=attributes)
    own, methods = _labels(spec), method_dimension(spec)
    nodes = {axis: getattr(spec, axis) for axis in spec.axes}
    for name, values in (nodes | {methods: own[methods]} | (labels or own)).items():
        add_coordinate(group, name, values)
    return group


def add_variable(
    group: zarr.Group, spec: GridSpec, name: str, slabs_a_chunk: tuple[int, int, int] = (1, 1, 1)
) -> "zarr.Array[Any]":
    variable, dimensions = VARIABLES[name], (*spec.axes, *variables_of(spec)[name])
    shape = tuple(zarr.open_array(group.store_path / each).shape[0] for each in dimensions)
    return group.create_array(
        name,
        shape=shape,
        chunks=(*slabs_a_chunk, *shape[3:]),
        dtype=variable.dtype,
        fill_value=variable.unfinished,
        compressors=locations.CODECS,
        dimension_names=dimensions,
        attributes={"long_name": variable.meaning},
    )


def lay_out(spec: GridSpec) -> Files:
    """The files of a grid with no finished cell. The first is the root, which holds the spec."""
    files: Files = {}
    group = new_group(files, spec)
    for name in variables_of(spec):
        add_variable(group, spec, name)
    return files


def add_coordinate(group: zarr.Group, name: str, labels: tuple[Any, ...]) -> None:
    array = group.create_array(
        name,
        shape=(len(labels),),
        dtype=type(labels[0]),
        dimension_names=(name,),
        config={"write_empty_chunks": True},
    )
    array[:] = np.array(labels)


def variables_of(spec: GridSpec) -> dict[str, tuple[str, ...]]:
    """The grid's variables, with their dimensions after the axes."""
    return {
        name: (method_dimension(spec),) * variable.by_method + variable.dimensions
        for name, variable in VARIABLES.items()
        if name != "difference" or spec.has_differences
    }


def _labels(spec: GridSpec) -> dict[str, tuple[Any, ...]]:
    methods = tuple(label(entry.method) for entry in spec.methods)
    return {
        method_dimension(spec): methods if spec.lists_methods else RESIDUALS,
        "probability": PROBABILITIES,
        "sparse_case": tuple(field.name for field in fields(SparseCounts)),
        **({"band": BANDS, "term": TERMS} if spec.has_differences else {}),
    }
