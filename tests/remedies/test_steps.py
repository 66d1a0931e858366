"""What is merged, when merging stops, and when deleting may be advised."""

import numpy as np
import pandas as pd
import pytest
from plain_rasch import draw, with_nan

import q3dist
from q3dist.report.remedies.verdict import explanations, headline, notes

QUICK = {"replicates": 199, "workers": 1, "max_deletions": 2}


def frame_of(items, persons, shared=(), *, top=3, slopes=1, shifts=0, seed=0):
    """Each of `shared` is (items, SD) of a further trait. `shifts` is (persons, items)."""
    rng = np.random.default_rng(seed)
    traits = rng.normal(0, 1.2, (persons, 1)) * slopes + np.zeros(items) + shifts
    for members, sd in shared:
        traits[:, list(members)] += rng.normal(0, sd, (persons, 1))
    steps = np.linspace(-1, 1, top) * (top > 1)
    thresholds = [at + steps for at in rng.permutation(np.linspace(-0.7, 0.7, items))]
    scores = with_nan(draw(rng, thresholds, traits))
    return pd.DataFrame(scores, columns=[f"Q{at + 1}" for at in range(items)])


def test_faint_links_between_facets_do_not_chain_them():
    facets = [(range(start, start + 3), 1.0) for start in (0, 3, 6, 9, 12)]
    result = q3dist.compare_remedies(frame_of(15, 4000, [*facets, (range(9), 0.5)]), **QUICK)
    merged = result.favoured
    assert merged.items == tuple(f"Q{at}+Q{at + 1}+Q{at + 2}" for at in (1, 4, 7, 10, 13))
    assert merged.slight
    assert not merged.dependent
    assert [merger.step for merger in result.steps] == [1] * 5 + [2] * 5
    assert result.steps[0].excess == max(pair.excess for pair in result.original.dependent)
    assert result.steps[-1].reliability == merged.reliability < result.original.reliability


def test_merging_stops_at_three_items_and_says_what_is_left():
    result = q3dist.compare_remedies(frame_of(4, 800, [((0, 1), 1.5), ((2, 3), 1.5)]), **QUICK)
    assert len(result.model("merged").items) == 3
    too_short = q3dist.compare_remedies(frame_of(8, 800, [(range(4), 2)]), testlets=4, **QUICK)
    assert headline(too_short) == "There is local dependence, but no repair can be advised."
    assert "leaves 2 items" in too_short.skipped["merged"]


@pytest.mark.parametrize(
    "named",
    [
        {"testlets": 4},
        {"testlets": "A*,B*,C*"},
        {"pairs": "A1+A2+A3+A4,B1+B2+B3+B4,C1+C2+C3+C4"},
        {"pairs": [(f"{text}{at}", f"{text}{at + 1}") for text in "ABC" for at in (1, 2, 3)]},
    ],
)
@pytest.mark.parametrize("name", ["testlets", "reading"])
def test_subtests_are_merged_and_not_halved(reference, name, named):
    result = q3dist.compare_remedies(reference(name).path, **named, **QUICK)
    sums = pd.read_csv(reference(name).path).T.groupby(lambda item: item[0]).sum().T
    assert result.favoured.name == "merged"
    assert np.array_equal(result.repaired().to_numpy(int), sums)
    alone = q3dist.analyze(sums, replicates=19).precision.persons.reliability
    assert result.favoured.reliability == pytest.approx(alone)
    before = result.original.reliability
    assert f"{alone:.2f} after the repair, against {before:.2f}" in explanations(result)[0]


def test_a_copied_item_is_deleted_but_not_in_place_of_subtests_that_were_asked_for():
    frame = frame_of(8, 400, [((0, 1), 1)]).assign(Q2=lambda frame: frame.Q1)
    assert len(q3dist.compare_remedies(frame, **QUICK).favoured.deleted) == 1
    assert q3dist.compare_remedies(frame, testlets=4, **QUICK).favoured.name == "original"


def test_a_map_may_name_single_items(tmp_path):
    frame = frame_of(7, 500, [((0, 1, 2), 1)])
    (path := tmp_path / "map.csv").write_text("item,testlet\nQ1,a\nQ2,a\nQ3,a\nQ4,b\nQ5,c\n")
    for testlets in path, {"a": "Q1:Q3", "b": ["Q4"]}:
        result = q3dist.compare_remedies(frame, testlets=testlets, **QUICK)
        assert result.favoured.items == ("Q1+Q2+Q3", "Q4", "Q5", "Q6", "Q7")
    with pytest.raises(q3dist.InputError, match="is an input"):
        q3dist.compare_remedies(frame, testlets=path, write=path, overwrite=True)


def test_dependence_spread_over_a_testlet_is_repaired_though_no_pair_stands_out():
    frame = frame_of(24, 500, [(range(8), 0.65), (range(8, 16), 0.65)], top=1, seed=1)
    result = q3dist.compare_remedies(frame, testlets=["Q1:Q8", "Q9:Q16"], **QUICK)
    assert not result.original.dependent
    assert result.original.overstated
    assert result.favoured.name == "merged"


@pytest.mark.parametrize("pairs", [None, "Q1+Q2"])
@pytest.mark.parametrize("cause", ["discrimination", "group"])
def test_a_pair_that_misfit_explains_is_never_repaired(cause, pairs):
    sex, first_two = np.arange(2000) % 2, np.arange(10) < 2
    if cause == "group":
        frame = frame_of(10, 2000, shifts=1.3 * np.outer(sex, first_two))
    else:
        frame = frame_of(10, 2000, slopes=np.where(first_two, 0.15, 1))
    result = q3dist.compare_remedies(frame, pairs, group=sex, **QUICK)
    assert result.original.analysis.pairs[0].explained_by == cause
    assert result.favoured is result.original
    assert any(line.startswith("No repair is needed for Q1 & Q2") for line in explanations(result))


def test_rows_that_repeat_a_person_count_once_in_the_tests_of_fit():
    once = frame_of(8, 300).assign(visitor=[f"v{at}" for at in range(300)])
    single = q3dist.compare_remedies(once, **QUICK).original
    result = q3dist.compare_remedies(pd.concat([once] * 3), person="visitor", **QUICK)
    assert result.original.andersen.statistic == pytest.approx(single.andersen.statistic, abs=1e-3)
    assert not result.needs_repair
    assert any("300 persons" in note for note in notes(result))


@pytest.mark.parametrize(
    ("options", "model"),
    [
        ({"program": "winsteps"}, "rating_scale"),
        ({"program": "winsteps", "rasch_model": "partial_credit"}, "partial_credit"),
        ({"model": "rating_scale"}, "rating_scale"),
    ],
)
def test_only_the_merged_scale_leaves_the_rating_scale_model(options, model):
    frame, program = frame_of(8, 500, [((0, 1), 1.2)]), options.get("program")
    result = q3dist.compare_remedies(frame, **options, **QUICK)
    for name, own in ("original", model), ("without Q1", model), ("merged", "partial_credit"):
        data = result.repaired(name)
        expected = q3dist.analyze(data, program=program, model=own, replicates=19, confirm=False)
        np.testing.assert_allclose(result.model(name).analysis.q3, expected.q3)
