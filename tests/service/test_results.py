"""`q3dist results`."""

import shutil

import numpy as np
import pandas as pd
import pytest

import q3dist

STUDY = {"items": 5, "n": 80, "categories": 2, "targeting": 0.5, "replicates": 400}


@pytest.fixture
def found():
    return q3dist.critical_value(**STUDY, grid=False)


def test_the_list_is_newest_first(cli, found):
    newer = q3dist.critical_value(**STUDY, grid=False, seed=1)
    listed = cli("results", "list", "--json").json["results"]
    assert [row["id"] for row in listed] == [newer.result_id, found.result_id]
    assert found.result_id[:8] in cli("results", "list").out
    assert found.result_id[:8] not in cli("results", "list", "--limit", 1).out


def test_show_repeats_the_lookups_value(cli, found):
    shown = cli("results", "show", found.result_id[:6], "--json").json
    assert (shown["id"], shown["q3_star"]["value"]) == (found.result_id, found.value)
    assert f"{found.value:.3f}" in cli("results", "show", found.result_id).out


@pytest.mark.parametrize("name", ["null.csv", "null.xlsx"])
def test_export_holds_every_replicate(cli, found, tmp_path, name):
    assert cli("results", "export", found.result_id, tmp_path / name).code == 0
    is_csv = name.endswith("csv")
    table = (
        pd.read_csv(tmp_path / name)
        if is_csv
        else pd.read_excel(tmp_path / name, engine="calamine")
    )
    np.testing.assert_allclose(table.q3_star, q3dist.simulate(**STUDY).q3_star, rtol=1e-12)


@pytest.mark.parametrize("name", ["null.csv", "null.xlsx"])
def test_export_replaces_only_its_own_file_unless_told_to(cli, found, tmp_path, name):
    export = ("results", "export", found.result_id, tmp_path / name)
    (tmp_path / name).write_bytes(b"my,own\n1,2\n")
    refused = cli(*export)
    assert (refused.code, "--overwrite" in refused.err) == (2, True)
    assert (tmp_path / name).read_bytes() == b"my,own\n1,2\n"
    assert [cli(*export, "--overwrite").code, cli(*export).code] == [0, 0]


def test_one_mistyped_id_deletes_nothing(cli, found, home):
    for wrong in "", "zzzzzz":
        assert cli("results", "delete", found.result_id, wrong).code == 2
    assert (home / "results" / found.result_id).exists()
    assert cli("results", "delete", found.result_id[:8]).code == 0
    assert not (home / "results" / found.result_id).exists()
    assert "No results" in cli("results", "list").out


def test_lost_files_are_reported(cli, found, home):
    shutil.rmtree(home / "results" / found.result_id)
    assert "missing or damaged" in cli("results", "show", found.result_id).err
