"""Writes a finished grid as one compact zip file, with smoothed curves beside its quantiles."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Any, Final
from zipfile import ZipFile, ZipInfo

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.core.buffer import Buffer, cpu

from q3dist.arrays import Floats
from q3dist.errors import InputError, Setting
from q3dist.grid import locations
from q3dist.grid.curves import FEW_KNOTS, KNOTS, SMOOTHED, Curves, read_raw
from q3dist.grid.differences import Difference, difference_curves, smooth_difference
from q3dist.grid.locations import Files, Location
from q3dist.grid.methods import chain
from q3dist.grid.scales import SCALES, interpolated_axes
from q3dist.grid.smoothing import smooth
from q3dist.grid.store import (
    PROBABILITIES,
    GridStore,
    add_coordinate,
    add_variable,
    method_dimension,
    new_group,
    variables_of,
)
from q3dist.null.design import STATISTICS

MIN_CELLS = 500  # of distinct designs: the filter learns what is smooth from the grid itself
MIN_REPLICATES = 40
COMPACT_PROBABILITY: Final = 0.95

# Rounding lets the numbers compress. Each step is far below the error of what it rounds.
_QUANTILE_STEP = 2**-13
_CURVE_STEPS = Curves(*np.array([2**-10, 2**-10, 2**-3, 2**-3, 2**-2]))
_DIFFERENCE_STEPS = _CURVE_STEPS._replace(log_q3_star=2 * _CURVE_STEPS.log_q3_star)


def publish(
    grid: GridStore, file: Location, *, overwrite: bool = False, compact: bool = False
) -> None:
    """The same grid gives the same bytes."""
    spec = grid.spec
    if not locations.is_zip(file):
        raise InputError(f"Cannot write {file}: the name must end in .zip.")
    with locations.reporting_access(file):
        folder, file_name = locations.folder_and_name(file)
        if not overwrite and locations.has_file(folder, file_name) and not _is_grid(file):
            raise InputError(
                f"{file} exists, and q3dist did not write it. Choose another name, or use ",
                Setting("overwrite", True),
                ".",
            )
    _check_publishable(grid)
    files: Files = {}
    group = new_group(files, spec, **{"probability": (COMPACT_PROBABILITY,)} if compact else {})
    group.attrs.update({SMOOTHED: True, "method_version": grid.method_version})
    for name in (*STATISTICS, "replicates") if compact else variables_of(spec):
        values = grid.read(name)
        if name in STATISTICS:
            kept = [PROBABILITIES.index(COMPACT_PROBABILITY)] if compact else slice(None)
            values = _rounded(values[..., kept], _QUANTILE_STEP)
        add_variable(group, spec, name, (len(spec.items), len(spec.n), 1))[...] = values
    _add_curves(group, grid)
    with locations.reporting_access(file):
        locations.put_files(folder, {file_name: _zipped(locations.consolidate(files))})


def _check_publishable(grid: GridStore) -> None:
    if grid.group.attrs.get(SMOOTHED):
        raise InputError(f"{grid.name} is published already. Copy the file.")
    replicates = grid.read("replicates").take(grid.spec.distinct_targeting()[1], axis=3)
    if replicates.size < MIN_CELLS or replicates.min() < MIN_REPLICATES:
        raise InputError(
            f"Smoothing needs at least {MIN_CELLS} cells of {MIN_REPLICATES} replicates each. "
            "Use this grid as it is: ",
            Setting("grid", grid.name),
            ".",
        )


def _is_grid(file: Location) -> bool:
    try:
        group = GridStore.open(file).group
    except InputError:
        return False
    group.store.close()  # Windows replaces no open file
    return bool(group.attrs.get(SMOOTHED))


def _add_curves(group: zarr.Group, grid: GridStore) -> None:
    spec = grid.spec
    names = [name for name in SCALES if name in spec.axes]
    cells = [len(axis.nodes) for axis in interpolated_axes(spec)[: len(names)]]
    only_differences = all(entry.against for entry in spec.methods)
    knots, steps = (FEW_KNOTS, _DIFFERENCE_STEPS) if only_differences else (KNOTS, _CURVE_STEPS)
    add_coordinate(group, "knot", knots)
    add_coordinate(group, "curve", Curves._fields)
    add_coordinate(group, "targeting_size", tuple(spec.distinct_targeting()[0]))
    chunk = (len(Curves._fields), len(knots), *cells)  # a lookup reads one
    array = group.create_array(
        SMOOTHED,
        shape=(len(spec.categories), len(spec.methods), *chunk),
        chunks=(1, 1, *chunk),
        dtype="float32",
        fill_value=np.nan,
        compressors=locations.CODECS,
        dimension_names=(
            *("categories", method_dimension(spec), "curve", "knot"),
            *(name.replace("targeting", "targeting_size") for name in names),
        ),
        attributes={"long_name": "quantile functions smoothed across cells, and their errors"},
    )
    # With two categories every gap holds the same simulation, which must count only once.
    repeats = spec.categories[0] == 2 and "threshold_gap" in spec.axes
    groups = [(slice(1), True)] * repeats + [(slice(int(repeats), None), False)]
    for categories, one_gap in groups:
        if count := len(spec.categories[categories]):
            for position, curves in enumerate(_smoothed(grid, categories, one_gap, knots)):
                rounded = np.array(list(map(_rounded, curves, steps)), np.float32)
                values = np.moveaxis(rounded, (3, -1), (0, 2))[..., *[None] * one_gap]
                array[categories, position] = np.broadcast_to(values, (count, *chunk))


def _smoothed(
    grid: GridStore, categories: slice, one_gap: bool, knots: Sequence[float]
) -> Iterator[Curves]:
    """Each method's curves, or its difference from the method that its chain starts at."""
    spec, links = grid.spec, dict[int, Difference]()
    axes = interpolated_axes(spec)[: None if "threshold_gap" in spec.axes and not one_gap else -1]
    gaps = [0 if one_gap else slice(None)] * ("threshold_gap" in spec.axes)
    cells = (*np.s_[:, :, categories, :, :, :], *gaps)
    for position, entry in enumerate(spec.methods):
        raw = read_raw(grid, cells, position)
        if entry.against is None:
            yield smooth(raw, axes)
            continue
        terms = grid.read("difference", (*cells, position))
        one_side = terms.take(spec.distinct_targeting()[1], axis=3)
        links[position] = smooth_difference(one_side, raw.replicates[..., 0], knots)
        typical: Floats = np.exp(np.nan_to_num(raw.log_q3_star[..., [PROBABILITIES.index(0.9)]]))
        yield difference_curves([links[at] for at in chain(spec.methods, position)], typical, axes)


def _rounded(values: NDArray[Any], step: Any) -> NDArray[Any]:
    return np.asarray(np.round(values / step) * step)


def _zipped(files: Files) -> Buffer:
    content = BytesIO()
    with ZipFile(content, "w") as archive:
        for key in sorted(files):
            archive.writestr(ZipInfo(key), files[key].to_bytes())
    return cpu.Buffer.from_bytes(content.getvalue())
