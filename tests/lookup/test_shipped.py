"""The grid that comes with q3dist, through the public calls and the command line."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray
from hypothesis import assume, given
from hypothesis import strategies as st
from zarr.storage import ZipStore

import q3dist
from q3dist.grid.spec import AXES, read_spec
from q3dist.lookup.answer import CriticalValue
from q3dist.lookup.matrix import MatrixJudgement
from q3dist.lookup.request import Request
from q3dist.lookup.resolver import Resolver
from q3dist.lookup.surface import shipped_surfaces
from q3dist.method import PROGRAMS
from q3dist.version import METHOD_VERSION

ROOT = Path(__file__).parents[2]
PARTS = sorted((ROOT / "lookup").glob("*.zip"))
STUDY = {"items": 20, "n": 300, "categories": 2, "targeting": 0.5}
OPTIONS = [text for key, value in STUDY.items() for text in (f"--{key}", value)]
STATED = {"residuals": "raw", "extremes": "keep", "estimator": "wle"}
STATING = [text for key, value in STATED.items() for text in (f"--{key}", value)]
WHOLE = {"person_sd": 1, "item_spread": 2}
FITTED = {  # as in docs/lookup.md
    "phq9": (9, 600, 4, 0.45, 1.31, 1.16, 0.88),
    "pisa_math": (11, 565, 2, 0.15, 1.19, 1.03),
    "reading": (12, 328, 2, 1.35, 1.09, 1.59),
    "sat12": (32, 600, 2, 0.53, 0.91, 2.69),
    "verbal_aggression": (24, 316, 3, -0.81, 0.97, 1.38, 0.55),
}

designs = st.fixed_dictionaries(
    {
        "items": st.integers(3, 60),
        "n": st.integers(50, 10_000),
        "categories": st.integers(2, 7),
        "targeting": st.floats(-3, 3),
        "person_sd": st.floats(0.5, 2.5),
        "item_spread": st.floats(0.25, 3),
        "threshold_gap": st.floats(0.25, 2),
        "program": st.sampled_from([None, *PROGRAMS]),
        "statistic": st.sampled_from(["q3_star", "q3_max"]),
    }
)


def test_the_parts_fit_in_30_megabytes():
    assert len(PARTS) == 10
    assert sum(part.stat().st_size for part in PARTS) <= 30e6


@pytest.mark.parametrize("part", PARTS, ids=lambda part: part.stem)
def test_a_part_holds_what_its_spec_simulates_today(part):
    spec = read_spec(part.with_suffix(".toml"))
    with ZipStore(part, mode="r") as store:
        grid = xarray.open_zarr(store, chunks=None)
        assert grid.attrs["spec"] == spec.to_dict()
        assert grid.attrs["method_version"] == METHOD_VERSION
        cell = grid.isel(dict.fromkeys(spec.axes, 1) | {"categories": 0})
        design = {name: cell[name].item() for name in spec.axes}
        for entry, stored in zip(spec.methods, cell.q3_star.sel(probability=0.95), strict=True):
            run = {"replicates": int(cell.replicates), "seed": spec.seed}
            null = q3dist.simulate(**design, **vars(entry.method), **run)
            assert stored.item() == pytest.approx(null.critical_value().value, abs=2e-4)


@pytest.mark.parametrize("program", [None, *PROGRAMS])
@pytest.mark.parametrize("design", FITTED.values(), ids=FITTED)
def test_real_designs_are_served_and_match_a_fresh_simulation(design, program):
    asked = dict(zip(AXES, design, strict=False)) | {"program": program}
    found = q3dist.critical_value(**asked)
    fresh = q3dist.simulate(**asked, replicates=4000, seed=1).critical_value()
    assert found.source == "interpolated"
    assert abs(found.value - fresh.value) < 1.5 * np.hypot(found.error, fresh.error)


def test_a_lookup_opens_only_the_parts_that_it_needs():
    resolver = Resolver(False)
    resolver.surfaces = shipped_surfaces.__wrapped__()
    assert resolver.from_grid(Request(**STUDY, program="mirt"))
    opened = [Path(x.grid.name).stem for x in resolver.surfaces if "grid" in vars(x)]
    assert opened == ["dichotomous-long-programs", "dichotomous-long"]


def test_the_independent_percentiles_are_matched(shared, home):
    with shared("reference", "null_percentiles.csv").open() as file:
        rows = list(csv.DictReader(file))
    scores = []
    for row in rows:
        design = {name: float(row[name]) for name in (*STUDY, "person_sd")}
        alpha = round(1 - float(row["level"]), 3)
        found = q3dist.critical_value(**design, statistic=row["statistic"], alpha=alpha)
        both = np.hypot(found.error / 1.96, float(row["se"]))
        scores.append((found.value - float(row["value"])) / both)
    assert not home.exists()
    assert np.abs(scores).max() < 3.3
    assert np.sqrt(np.mean(np.square(scores))) < 1.4


@given(designs)
def test_values_fall_with_alpha_and_p_values_agree(design):
    resolver = Resolver()
    alphas = [0.01, 0.03, 0.05, 0.17, 0.4]
    answers = [
        resolver.from_grid(Request(**design, alpha=alpha, tolerance=0.1)) for alpha in alphas
    ]
    served = [found for found in answers if found]
    assume(len(served) >= 4)  # Hypothesis fails the test if few designs pass this
    values = [found.value for found in served]
    assert values == sorted(set(values), reverse=True)
    for found in served:
        request = Request(**design, alpha=found.alpha, observed=found.value, tolerance=0.1)
        assert resolver.from_grid(request).p_value == pytest.approx(found.alpha, rel=1e-6)


@given(designs)
def test_the_sign_of_targeting_does_not_matter(design):
    mirrored = design | {"targeting": -design["targeting"]}
    one, other = (Resolver().from_grid(Request(**side)) for side in (design, mirrored))
    assume(one or other)
    assert one.value == other.value > -1


@pytest.mark.parametrize("call", ["critical_value", "critical_values"])
def test_a_misspelt_keyword_names_the_function(call):
    with pytest.raises(TypeError, match=rf"^{call}\(\) got .* 'aplha'"):
        getattr(q3dist, call)(**STUDY, aplha=0.01)


def test_a_p_value_beyond_the_stored_tail_is_a_bound():
    high, low = (
        q3dist.critical_value(**STUDY, **STATED, observed=value).test for value in (0.9, 0.01)
    )
    assert (high.p_value, high.p_bound, low.p_value, low.p_bound) == (0.001, "below", 0.5, "above")


@pytest.mark.parametrize("statistic", ["q3_star", "q3_max"])
@pytest.mark.parametrize("stated", [{}, {"person_sd": 1.7}, {"item_spread": 0.8}])
def test_the_range_is_that_of_the_omitted_axes(stated, statistic):
    asked = STUDY | {"statistic": statistic, "targeting": 1.7}
    found = q3dist.critical_value(**asked, **stated)
    assert found.value == q3dist.critical_value(**asked, **WHOLE | stated).value
    axes = {name: np.linspace(*span, 9) for name, span in found.range_over.items()} | stated
    table = q3dist.critical_values(**asked, **axes, tolerance=0.1)
    assert found.range == pytest.approx(np.quantile(table.value, [0, 1]), abs=0.002)
    assert found.omitted == tuple(found.range_over) == tuple(sorted(WHOLE - stated.keys())[::-1])
    assert table.range_low.isnull().all()


@pytest.mark.parametrize(
    "change",
    [
        {"threshold_gap": 0.2},
        {"alpha": 0.001},
        {"n": 49},
        {"estimator": "ml"},
        {"model": "rating_scale"},
        {"program": "mirt", "residuals": "standardized"},
        {"program": "rumm", "min_pair_n": 30},
    ],
)
def test_other_designs_are_not_served_by_the_grid(change):
    assert Resolver().from_grid(Request(**STUDY | {"categories": 3}))
    assert not Resolver().from_grid(Request(**STUDY | {"categories": 3} | change))


def test_lists_give_a_table_and_csv(cli):
    table = q3dist.critical_values(**STUDY | {"n": [200, 500, 1000]}, alpha=(0.05, 0.01))
    assert (table.value.dims, table["items"].item()) == (("n", "alpha"), 20)
    assert (
        table.value.sel(n=500, alpha=0.01)
        == q3dist.critical_value(**STUDY | {"n": 500}, alpha=0.01).value
    )
    lists = "--items 20 --n 200,500 --n 1000 --categories 2 --targeting 0.5 --alpha 0.05,0.01"
    rows = list(csv.DictReader(io.StringIO(cli("lookup", *lists.split()).out)))
    assert [float(row["value"]) for row in rows] == pytest.approx(table.value.values.ravel(), 1e-3)
    assert len(cli("lookup", *lists.split(), "--json").json["rows"]) == 6


def test_the_command_prints_the_call_s_result(cli):
    found = q3dist.critical_value(**STUDY, **STATED, observed=0.34)
    assert (
        CriticalValue.from_dict(
            cli("lookup", *OPTIONS, *STATING, "--observed", 0.34, "--json").json
        )
        == found
    )
    headline = " ".join(cli("lookup", *OPTIONS).out.split("\n\n")[0].split())
    assert all(f"{number:.3f}" in headline for number in (found.value, *found.range))


def test_a_lookup_loads_no_heavy_library():
    code = (
        "import atexit, sys; from q3dist.cli.main import main\n"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    command = [sys.executable, "-c", code, "lookup", *map(str, OPTIONS)]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())
    assert "zarr" in loaded
    assert not loaded & {"numba", "distributed", "dask", "xarray", "pandas", "scipy", "sqlalchemy"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--estimator map", "--estimator must be"),
        ("--mean -0.1", "--largest is needed"),
        ("--largest 0.1 --statistic q3_star", "--mean is needed"),
        ("--largest 0.1 --mean 0.2", "--largest cannot be below"),
        ("--largest 0.1 --observed 0.2", "not both"),
        ("--reliability 0.8", "--person-sd is needed"),
        ("--item-sd 1 --item-spread 2", "not both"),
        ("--thresholds a.csv --persons b.csv", "leave out --items, --n"),
        ("--alpha 0.0001", "alpha must be"),
        ("--alpha 0,05", "commas only between"),
        ("--observed 3", "--observed must be"),
        ("--observed nan", "--observed must be"),
        ("--residuals pearson", "raw, standardized"),
        ("--n 300", "none twice"),
        ("--n 10", "No pair can be tested"),
        ("--grid nowhere.zarr", "no readable grid"),
        ("--tolerance 0", "tolerance must be"),
        ("--matrix nowhere.csv", "Cannot read"),
    ],
)
def test_bad_input_exits_2(cli, options, message):
    run = cli("lookup", *OPTIONS, *options.split())
    assert (run.code, run.out) == (2, "")
    assert message in run.err


def test_table_1_of_the_2017_paper_as_printed(cli, shared, tmp_path):
    paper = shared("papers", "christensen-2017.txt").read_text("utf-8")
    table = paper[paper.index("\nTable 1.\n") : paper.index("They were able to explain")]
    study = ["--n", "566", "--categories", "4", "--targeting", "-1", *STATING]
    for text in (table, table.replace("\t", " ")):
        (tmp_path / "table.txt").write_text(text, "utf-8")
        found = cli("lookup", "--matrix", tmp_path / "table.txt", *study, "--json").json
        figures = found["q3_max"]["observed"], found["mean_q3"], found["q3_star"]["observed"]
        assert np.round(figures, 2).tolist() == [0.34, -0.12, 0.46]
        assert found["pairs"][0]["items"] == [
            "7. Blurts out answers",
            "8. Difficulty awaiting turn",
        ]
        assert found["verdict"] == "dependence"


def test_a_matrix_names_its_pairs_over_the_cut_off(cli, tmp_path):
    q3 = np.full((6, 6), -0.22)
    q3[1, 4] = q3[4, 1] = 0.3
    study = {"n": 400, "categories": 2, "targeting": 0, **STATED, **WHOLE}
    judged = q3dist.judge_matrix(q3 + 1.22 * np.eye(6), **study)
    assert (judged.verdict, judged.warnings) == ("dependence", ())
    assert [pair.items for pair in judged.pairs] == [("2", "5")]
    assert judged.pairs[0].above_mean == pytest.approx(0.52 * 14 / 15)
    assert MatrixJudgement.from_dict(json.loads(json.dumps(judged.to_dict()))) == judged
    assert "aQ3" in q3dist.judge_matrix(np.tril(q3 - judged.mean_q3, -1), **study).warnings[0]
    with pytest.raises(q3dist.InputError, match="6 items, not 7"):
        q3dist.judge_matrix(np.tril(q3, -1), items=7, **study)

    (tmp_path / "q3.csv").write_text("[red]a,b,.5\n[red]a,c,-.7\nb,c,-.8")
    assert (
        "[red]a / b" in cli("lookup", "--matrix", tmp_path / "q3.csv", *OPTIONS[2:], *STATING).out
    )
