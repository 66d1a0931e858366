from pathlib import Path

import pytest

from q3dist import InputError
from q3dist.grid.spec import GridSpec, Slab, read_spec

SPEC = {"items": [10, 5], "n": [100], "categories": 2, "targeting": [1, -1, 0, 1.0]}
ROOT = Path(__file__).parents[2]


def test_axes_are_sorted_and_defaults_are_the_reference_design():
    spec = read_spec(SPEC)
    assert (spec.items, spec.categories, spec.targeting) == ((5, 10), (2,), (-1, 0, 1))
    assert (spec.person_sd, spec.item_spread, spec.threshold_gap) == ((1,), (2,), (1,))
    assert spec.distinct_targeting() == ([0, 1], [1, 0])
    assert GridSpec.from_dict(spec.to_dict()) == spec


def test_replicates_taper_as_a_power():
    spec = read_spec(SPEC | {"n": [100, 400], "replicates": 800, "taper": {"items": 1, "n": 0.5}})
    assert [spec.replicates_in(slab) for slab in spec.slabs()] == [800, 400, 400, 200]
    assert read_spec(SPEC).replicates_in(Slab(1, 0, 0)) == 10_000


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"person-sd": [1]}, "Did you mean person_sd"),
        ({"N": [100]}, "Did you mean n"),
        ({"items": []}, "empty"),
        ({"items": [2]}, "items must be"),
        ({"items": [5.5]}, "whole number"),
        ({"n": ["200"]}, "n must be"),
        ({"n": [10]}, "No pair can be tested"),
        ({"targeting": [float("nan")]}, "targeting must be"),
        ({"replicates": [100]}, "replicates must be"),
        ({"threshold_gap": [1, 5], "categories": 7}, "smaller threshold_gap"),
        ({"program": ["mirt", "MIRT"]}, "lists mirt twice"),
        ({"program": ["mirt"], "methods": ["tam"]}, "not both"),
        ({"methods": []}, "methods must be a list"),
        ({"methods": [{"programme": "tam"}]}, "no key 'programme'"),
        ({"methods": [{"program": "tam", "against": "mirt"}, "mirt"]}, "List mirt before"),
        ({"taper": 1}, "taper must be a table"),
        ({"items": [2000], "n": [5_000_000]}, "limit"),
        ({"items": range(3, 2000), "n": range(20, 6000)}, "cells; the limit"),
    ],
)
def test_a_faulty_spec_is_refused_with_its_cause(change, message):
    with pytest.raises(InputError, match=message):
        read_spec(SPEC | change)


def test_a_file_saved_by_notepad_reads_like_a_clean_one(tmp_path):
    clean = ROOT / "examples" / "small.toml"
    saved = tmp_path / "spec.toml"
    saved.write_bytes(b"\xef\xbb\xbf" + clean.read_text().replace("\n", "\r\n").encode())
    assert read_spec(saved) == read_spec(clean)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read"),
        (b"items = [3", "not a TOML"),
        (b"\xff", "UTF-8"),
        (b"", "lacks items"),
        (b"items = 2\nn = 50\ncategories = 2\ntargeting = 0", "spec.toml: items must be"),
    ],
)
def test_an_unreadable_file_exits_2(cli, tmp_path, content, message):
    if content is not None:
        (tmp_path / "spec.toml").write_bytes(content)
    run = cli("grid", "build", tmp_path / "spec.toml", tmp_path / "grid.zarr")
    assert (run.code, message in run.err) == (2, True)
    assert not (tmp_path / "grid.zarr").exists()
