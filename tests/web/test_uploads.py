"""What the upload's process does with a request, without a server."""

import io
import json
from pathlib import Path

import numpy as np
import pytest

from q3dist.errors import InputError, Setting
from q3dist.report.content import report_of
from q3dist.service.pages.fields import on_page
from q3dist.service.uploads import budget
from q3dist.service.uploads.groups import groups_from_names
from q3dist.service.uploads.reading import describe
from q3dist.service.uploads.reports import compute
from q3dist.service.uploads.submission import Submission

EXAMPLE = Path(__file__).parents[2] / "examples" / "questionnaire.csv"
INPUTS = Path(__file__).parents[1] / "responses" / "inputs"
QUICK = {"replicates": 99}


def submit(*files, **choices):
    contents = [file.read_bytes() for file in files]
    entries = [{"name": file.name, "size": file.stat().st_size} for file in files]
    line = json.dumps({"files": entries, **choices}).encode()
    return Submission.read(io.BytesIO(b"".join([line, b"\n", *contents])))


def take_advice(files, options):
    """Press the first button of each message, as the page does. Gives the same as arguments too."""
    choices, arguments = {"options": dict(options)}, []
    for _ in range(3):
        found = describe(submission := submit(*files, **choices))
        messages = [found["problem"]] if "problem" in found else found["warnings"]
        if not (offers := [message["offers"][0] for message in messages if message["offers"]]):
            return submission, arguments
        for change in offers[0]:
            arguments.append(f"--{change['name']}={change['value']}")
            if change["name"] == "items":
                choices["ticks"] = change["ticks"]
            elif change["name"] == "reverse":
                choices["reverse"] = [key for key, ticked in change["ticks"].items() if ticked]
            else:
                choices["options"][change["name"]] = change["value"]
    raise AssertionError("The advice does not end.")


@pytest.mark.parametrize(
    ("names", "options"),
    [
        ("blank_for_missing/input.prn", {}),
        ("fixed_width_data/input.con fixed_width_data/input.dat", {}),
        ("fixed_width_data/input.dat", {}),
        ("group_difference/input.csv", {}),
        ("group_difference/input.csv", {"group": "sex"}),
        ("key_row_numbers/input.csv", {}),
        ("long_format/input.csv", {}),
        ("moodle_grades/input.csv", {}),
        ("qualtrics_repeated_names/input.xlsx", {}),
        ("redcap_complete/input.csv", {"program": "winsteps"}),
        ("stacked_waves/input.csv", {"person": "id"}),
        ("stacked_waves/input.csv", {}),
        ("survey_sav_background/input.sav", {}),
        ("text_labels/input.csv", {}),
        ("two_filters/input.csv", {}),
        ("unequal_slopes/input.csv", {}),
        ("weighted_points/input.csv", {}),
        ("zero_for_missing/input.tsv", {}),
    ],
)
def test_the_page_and_the_command_line_agree(shared, cli, names, options):
    files = [
        INPUTS / name if (INPUTS / name).exists() else shared("inputs", *name.split("/"))
        for name in names.split()
    ]
    submission, arguments = take_advice(files[::-1], options | QUICK)
    arguments += [f"--{name}={value}" for name, value in (options | QUICK).items()]
    result = compute("analysis", submission)
    expected = cli("analyze", files[0], *arguments, "--json").json
    assert json.loads(json.dumps(result.to_dict())) == expected
    assert "--" not in repr(report_of(result, on_page))


@pytest.mark.parametrize("task", ["testlets", "remedies"])
def test_the_later_steps_agree_with_their_commands(cli, task):
    testlets = {"walking": ["walk_100m", "walk_1km"], "washing": ["wash", "bathe"]}
    options = QUICK | {"program": "rumm", "model": "partial_credit", "confirm": True}
    result = compute(task, submit(EXAMPLE, options=options, testlets=testlets))
    arguments = "--testlets=walking=walk_100m,walk_1km;washing=wash,bathe", "--program=rumm"
    expected = cli(task, EXAMPLE, *arguments, "--replicates=99", "--json").json
    assert json.loads(json.dumps(result.to_dict())) == expected


def test_a_ticked_background_column_keeps_its_warning(tmp_path):
    random = np.random.default_rng(2)
    scores = (random.logistic(size=(400, 10)) < random.normal(0, 1.5, (400, 1))).astype(int)
    others = [random.integers(18, 80, 400), scores.sum(1), random.integers(0, 2, 400)]
    names = [*(f"q{number}" for number in range(1, 11)), "age", "total", "is_female"]
    file, table = tmp_path / "study.csv", np.column_stack([scores, *others])
    np.savetxt(file, table, "%d", ",", header=",".join(names), comments="")

    assert not describe(submit(file))["columns"][-1]["is_item"]
    result = compute("analysis", submit(file, options=QUICK, ticks={"#13": True}))
    assert "is_female" in result.reading.items
    assert any("is_female" in text for text in report_of(result, on_page).explanations)


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"testlets": str(EXAMPLE.with_name("testlets.csv"))}, "wrong in testlets"),
        ({"options": {"scheduler": "anywhere"}}, "no option 'scheduler'"),
        ({"options": {"write": "repaired.csv"}}, "no option 'write'"),
        ({"options": {"key": str(EXAMPLE)}}, "Upload that file as well"),
        ({"ticks": {f"#{at}": False for at in range(1, 13)}}, "Tick at least 3"),
    ],
)
def test_a_request_reaches_no_file_and_no_cluster(choices, cause):
    with pytest.raises(InputError, match=cause):
        compute("analysis", submit(EXAMPLE, **choices))


@pytest.mark.parametrize(
    ("names", "groups"),
    [
        ([f"Q{number}" for number in range(1, 121)], []),
        (["q1", "q2r", "q3", "q4r"], []),
        (["q1", "q2", "q2r", "q3", "total1"], []),
        (["q1a", "q1b", "q1c"], []),
        (["A1", "a2r", "A10", "B1", "B2", "C1"], ["A", "A", "A", "B", "B", None]),
        (["Q1_1", "Q1_2", "Q2_1", "Q2_2"], ["Q1", "Q1", "Q2", "Q2"]),
        (["1", "2a", "2b", "3r"], [None, "2", "2", None]),
        (["M192Q01", "M192Q02", "M406Q01", "M406Q02"], ["M192Q"] * 2 + ["M406Q"] * 2),
    ],
)
def test_item_names_give_only_the_groups_that_they_show(names, groups):
    expected = {name: group for name, group in zip(names, groups, strict=False) if group}
    assert groups_from_names(names) == expected


def test_a_setting_is_worded_as_its_field():
    assert on_page(Setting("missing", [9, 99])) == "“Missing codes: 9,99”"
    assert on_page(Setting("min_pair_n")) == "“Fewest persons for a pair”"
    assert on_page(Setting("header", False)) == "“Row of names: No”"


def test_a_hopeless_step_is_refused_early_and_a_slow_first_task_is_not(monkeypatch):
    def seconds_spent(first, each, total):
        limit = budget.Budget(100)
        for done in range(1, total + 1):
            now = first + each * (done - 1)
            monkeypatch.setattr(budget.time, "process_time", lambda now=now: now)
            try:
                limit.check_pace(done, total)
            except InputError:
                break
        return now

    assert seconds_spent(first=1, each=0.5, total=10_000) == 5
    assert seconds_spent(first=60, each=0.25, total=101) == 85
