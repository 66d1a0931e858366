import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import q3dist

COMMANDS = {
    "analyze": ([], "analyze"),
    "testlets": (["--testlets", "3"], "fit_testlets"),
    "remedies": ([], "compare_remedies"),
}


@pytest.fixture
def data(simulate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = simulate(300, list("ABCDEF"), [(0, 1)])
    table.to_csv("pairs.csv", index=False)
    table.to_excel("data.xlsx", index=False)
    return tmp_path / "pairs.csv"


def test_tables_agree_with_the_json(analysis):
    record, tables = analysis.to_dict(), analysis.tables()
    pairs = {
        (row.pop("item_1"), row.pop("item_2")): row for row in tables["pairs"].to_dict("records")
    }
    assert list(pairs)[:2] == [pair.items for pair in analysis.flagged]
    for pair in record["pairs"]:
        row = pairs[tuple(pair["items"])]
        assert all(row[key] == pair[key] for key in ("q3", "n", "p_adjusted", "flagged"))
    assert tables["q3"].iloc[:, 1:].to_numpy().tolist() == record["q3"]
    assert tables["items"][["threshold_1"]].to_numpy().tolist() == record["thresholds"]
    assert tables["items"]["n"].tolist() == [700] * 8
    assert tables["tests"].set_index("statistic").loc["q3_star"].to_dict() == record["q3_star"]
    assert tables["persons"]["row"].iloc[-1] == "person-699"


def test_tables_of_testlets_and_remedies_agree_with_the_json(testlets, remedies):
    variances = testlets.table().set_index("testlet")["variance"].to_dict()
    assert variances == testlets.to_dict()["testlet"]["testlet_variances"]
    flagged = testlets.table("pairs").query("flagged")[["item_1", "item_2"]]
    assert sorted(flagged.to_numpy().tolist()) == sorted(testlets.to_dict()["flagged"])
    models = remedies.to_dict()["models"]
    assert remedies.table()["andersen_p_value"].tolist() == [
        m["andersen"]["p_value"] for m in models
    ]


def test_saved_tables_read_back_the_same(result, tmp_path):
    (path,) = result.save_tables(tmp_path / "tables.xlsx")
    sheets = pd.read_excel(path, sheet_name=None, engine="calamine")
    assert list(sheets) == [*result.tables(), "columns"]
    pairs = result.table("pairs")
    assert sheets["pairs"]["Item 2"].tolist() == pairs["item_2"].tolist()
    np.testing.assert_allclose(sheets["pairs"]["Q3"], pairs["q3"], rtol=1e-14)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_saves_everything_and_keeps_stdout_pure(cli, data, command):
    run = cli(
        command, data, *COMMANDS[command][0], "--replicates", 99, "--workers", 1, "--json",
        "--report", "out/report.html", "--tables", "out/tables", "--figures", "out/figures",
    )  # fmt: skip
    assert run.json["reading"]["n_persons"] == 300
    assert run.err.count("Saved") == 3
    out = data.parent / "out"
    assert "pairs.csv: 300 persons, 6 items" in (out / "report.html").read_text("utf-8")
    assert len(pd.read_csv(out / "tables" / "pairs.csv")) == 15
    assert (out / "figures" / "heat_map.svg").read_text("utf-8").count("<svg") == 1


def test_figures_as_png(cli, data):
    cli("analyze", data, "--replicates", 19, "--figures", "png", "--figure-format", "png")
    files = list((data.parent / "png").iterdir())
    assert len(files) == 6
    assert all(file.read_bytes().startswith(b"\x89PNG") for file in files)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("pairs.csv --report pairs.csv", "is an input"),
        ("pairs.csv --tables .", "is an input"),
        ("data.xlsx --tables ./data.xlsx", "is an input"),
        ("pairs.csv --tables absent/.. --overwrite", "is an input"),
        ("pairs.csv --tables data.xlsx", "replace it with --overwrite"),
        ("data.xlsx --tables .", "pairs.csv exists, and q3dist did not write it"),
        ("pairs.csv --report report.pdf", "must end in .html"),
        ("pairs.csv --report pairs.csv/report.html", "is a file, not a folder"),
        ("pairs.csv --tables all.csv", "can hold one table"),
        ("pairs.csv --figures figure.png", "name a folder"),
        ("pairs.csv --figures out --figure-format gif", "svg, png"),
        ("pairs.csv --figure-format png", "--figures FOLDER"),
    ],
)
def test_bad_paths_are_refused_before_computing(
    cli, data, monkeypatch, command, arguments, message
):
    options, function = COMMANDS[command]
    monkeypatch.setattr(q3dist, function, lambda *_, **__: pytest.fail("It computed."))
    run = cli(command, *arguments.split(), *options)
    assert (run.code, run.out) == (2, "")
    assert message in run.err


def test_neither_the_testlet_map_nor_the_repaired_data_is_overwritten(cli, data):
    (data.parent / "testlets.csv").write_text("item,testlet\nA,T\nB,T\n")
    run = cli("testlets", "data.xlsx", "--testlets", "testlets.csv", "--tables", ".")
    assert "testlets.csv is an input" in run.err
    run = cli("remedies", data, "--write", "out.xlsx", "--tables", "./out.xlsx")
    assert "both be saved as out.xlsx" in run.err


def test_python_does_not_overwrite_the_input_either(data):
    result = q3dist.analyze("data.xlsx", replicates=19, workers=1)
    with pytest.raises(q3dist.InputError, match="is an input"):
        result.save_tables(data.parent / "data.xlsx")


def test_a_plain_analysis_and_its_tables_load_no_drawing_library(data):
    # Jinja2 is no witness: Dask imports it for its own widgets.
    script = (
        "import atexit, sys; from q3dist.cli.main import main;"
        "atexit.register(lambda: print({'matplotlib', 'q3dist.report.html'} & set(sys.modules)));"
        "main(['analyze', 'pairs.csv', '--replicates', '19', '--tables', 'out.xlsx'])"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.endswith("set()\n")
