import re

import pytest
from matplotlib.figure import Figure

from q3dist.api.planning import power
from q3dist.report.power.columns import COLUMNS
from q3dist.report.workbook import describe


def planned(**options):
    return power(
        items=8, categories=3, replicates=300, workers=1, confirm=False, as_table=False, **options
    )


@pytest.mark.parametrize(
    "stated",
    [{"n": 200, "dependence": 0.5}, {"dependence": 0.5}, {"n": 200}, {"testlet_variance": 1}],
)
def test_every_number_of_the_results_paragraph_is_the_results(stated):
    found = planned(**stated)
    (study,) = found.estimates
    expected = [
        *([study.n, 80, study.size] if found.solved else [study.n, study.size, 100 * found.power]),
        100 * found.error,
        *(study.interval or ()),
        100 * found.q3_star_power,
        *(size for size, _ in found.in_q3),
        *(excess for _, excess in found.in_q3),
    ]
    printed = re.findall(r"(?<!Q)\d[\d,]*(?:\.\d+)?", found.results_text())
    for text, value in zip(printed, expected, strict=True):
        assert float(text.replace(",", "")) == round(value, len(text.partition(".")[2]))
    assert all(describe("power", name, COLUMNS)[1] for name in found.table())


def test_listed_values_are_drawn_as_simulated():
    found = planned(n=[300, 100], dependence=[0.3, 0.6])
    table, ax = found.to_dataset(), found.plot(ax=Figure().add_subplot())
    for line, size in zip(ax.lines, (0.3, 0.6), strict=False):
        assert line.get_label() == f"Dependence {size}"
        assert line.get_xydata().tolist() == [
            [n, table.power.sel(n=n, dependence=size).item()] for n in (100, 300)
        ]


def test_the_approximate_curve_is_near_simulated_power():
    options = {
        "items": 10,
        "categories": 2,
        "dependence": 0.5,
        "replicates": 3000,
        "confirm": False,
    }
    curve = dict(power(n=400, **options).estimates[0].curve)
    for n in 200, 800:
        assert curve[n] == pytest.approx(power(n=n, **options).power, abs=0.06)


def test_the_command_prints_json_and_saves_a_report(cli, tmp_path):
    options = [
        "power",
        "--items",
        8,
        "--categories",
        3,
        "--replicates",
        300,
        "--no-confirm",
        "--dependence",
    ]
    run = cli(*options, 0.5, "--json", "--report", tmp_path / "power.docx")
    assert run.json["n"] == planned(dependence=0.5).n
    assert (tmp_path / "power.docx").read_bytes().startswith(b"PK")
    assert cli(*options, "0.5,1").out.startswith("For 80% power, these 2 studies need")
