"""Writes a finished grid as one compact zip file, with smoothed curves beside its quantiles."""

from io import BytesIO
from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.core.buffer import Buffer, cpu
from zarr.storage import MemoryStore

from q3dist.errors import InputError, Setting
from q3dist.grid import locations
from q3dist.grid.curves import SMOOTHED, Curves, read_raw
from q3dist.grid.locations import Files, Location
from q3dist.grid.scales import SCALES, interpolated_axes
from q3dist.grid.smoothing import KNOTS, smooth
from q3dist.grid.store import VARIABLES, GridStore, add_coordinate, lay_out
from q3dist.method import RESIDUALS
from q3dist.null.design import STATISTICS

MIN_CELLS = 500  # of distinct designs: the filter learns what is smooth from the grid itself
MIN_REPLICATES = 100

# Rounding lets the numbers compress. Each step is far below the error of what it rounds.
_QUANTILE_STEP = 2**-13
_CURVE_STEPS = Curves(*np.array([2**-11, 2**-10, 2**-4, 2**-4]))


def publish(grid: GridStore, file: Location, *, overwrite: bool = False) -> None:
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
    if grid.group.attrs.get(SMOOTHED):
        raise InputError(f"{grid.name} is published already. Copy the file.")
    replicates = grid.read("replicates").take(spec.distinct_targeting()[1], axis=3)
    if replicates.size < MIN_CELLS or replicates.min() < MIN_REPLICATES:
        raise InputError(
            f"Smoothing needs at least {MIN_CELLS} cells of {MIN_REPLICATES} replicates each. "
            "Use this grid as it is: ",
            Setting("grid", grid.name),
            ".",
        )

    files = lay_out(spec, (len(spec.items), len(spec.n), 1))
    group = zarr.open_group(MemoryStore(files), mode="r+")
    group.attrs.update({SMOOTHED: True, "method_version": grid.method_version})
    for name in VARIABLES:
        values = grid.read(name)
        array = zarr.open_array(group.store_path / name, mode="r+")
        array[...] = _rounded(values, _QUANTILE_STEP) if name in STATISTICS else values
    _add_curves(group, grid)
    with locations.reporting_access(file):
        locations.put_files(folder, {file_name: _zipped(locations.consolidate(files))})


def _is_grid(file: Location) -> bool:
    try:
        group = GridStore.open(file).group
    except InputError:
        return False
    group.store.close()  # Windows replaces no open file
    return bool(group.attrs.get(SMOOTHED))


def _add_curves(group: zarr.Group, grid: GridStore) -> None:
    axes = interpolated_axes(grid.spec)
    by_type = [smooth(read_raw(grid, slice(None), at), axes) for at in range(len(RESIDUALS))]
    rounded = np.array([list(map(_rounded, curves, _CURVE_STEPS)) for curves in by_type])
    # From (residuals, curve, the six axes, knot): a lookup reads one chunk.
    values = rounded.transpose(4, 0, 1, 8, 2, 3, 5, 6, 7).astype(np.float32)
    cell_axes = [name.replace("targeting", "targeting_size") for name in SCALES]
    add_coordinate(group, "knot", KNOTS)
    add_coordinate(group, "curve", Curves._fields)
    add_coordinate(group, "targeting_size", axes[2].nodes)
    group.create_array(
        SMOOTHED,
        data=values,
        chunks=(1, 1, *values.shape[2:]),
        fill_value=np.nan,
        compressors=locations.CODECS,
        dimension_names=("categories", "residuals", "curve", "knot", *cell_axes),
        attributes={"long_name": "quantile functions smoothed across cells, and their errors"},
    )


def _rounded(values: NDArray[Any], step: Any) -> NDArray[Any]:
    return np.asarray(np.round(values / step) * step)


def _zipped(files: Files) -> Buffer:
    content = BytesIO()
    with ZipFile(content, "w") as archive:
        for key in sorted(files):
            archive.writestr(ZipInfo(key), files[key].to_bytes())
    return cpu.Buffer.from_bytes(content.getvalue())
