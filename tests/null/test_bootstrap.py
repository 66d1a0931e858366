import json
from collections import Counter

import numpy as np
import plain_rasch as plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from q3dist.engine.fitting import fit_identified
from q3dist.engine.pipeline import Pipeline
from q3dist.engine.streams import new_stream
from q3dist.method import Q3Method, Sampling
from q3dist.null import pairs
from q3dist.null.absorbing import absorbing_generator
from q3dist.null.blocks import map_in_turn
from q3dist.null.bootstrap import BootstrapRequest
from q3dist.null.distribution import tie_tolerance
from q3dist.null.runs import Run

THRESHOLDS = [[-1.0], [0.0, 0.5], [0.3], [4.5], [-0.5, 0.0, 1.0], [0.8], [0.0]]
TOPS = np.array([len(steps) for steps in THRESHOLDS])


@pytest.fixture(scope="module")
def scores():
    rng = np.random.default_rng(2)
    return plain.draw(rng, THRESHOLDS, rng.normal(size=200), missing=0.1)


@pytest.fixture(scope="module")
def fit(scores):
    return fit_identified(scores, TOPS, Q3Method())


@pytest.fixture(scope="module", params=["conditional", "plugin"])
def job(request, fit):
    inside = np.arange(len(fit.q3)) < 3
    return BootstrapRequest.of(fit, inside, request.param, Sampling(4000, 5))


def test_pair_statistics_against_plain_numpy(job):
    run = Run.of(job.to_generator(), job.method, job.sampling, key=(0,))
    q3 = np.vstack(
        [block.q3 for task in run.tasks() for block in run.outcomes(task, keep_pairs=True)]
    ).astype(float)
    assert np.isnan(q3).any()  # the hard item is sometimes constant
    result, tolerance = job.run(map_in_turn), tie_tolerance(job.persons)

    pooled = np.vstack([job.observed, q3])
    centred = pooled - np.nanmean(pooled, axis=1, keepdims=True)
    z = (centred - np.nanmean(centred, axis=0)) / np.nanstd(centred, axis=0, ddof=1)
    z, order, adjusted = np.nan_to_num(z, nan=-np.inf), np.argsort(-z[0]), []
    for rank, pair in enumerate(order):
        as_large = np.mean(z[:, order[rank:]].max(axis=1) >= z[0, pair])
        adjusted.append(max([as_large, *adjusted]))
    assert_allclose(result.studentized, z[0], atol=1e-5)
    assert_allclose(result.p_adjusted[order], adjusted, atol=1e-3)
    assert_allclose(result.p_values, np.mean(pooled >= job.observed - tolerance, axis=0))
    wanted = np.nanpercentile(q3, pairs.PERCENTILES, axis=0).T
    assert np.abs((result.percentiles - wanted) / np.nanstd(q3, axis=0)[:, None]).max() < 0.06
    contrasts = np.nanmean(q3[:, job.inside], axis=1) - np.nanmean(q3[:, ~job.inside], axis=1)
    assert_allclose(result.statistics["clusters"], contrasts, atol=1e-7)
    assert_allclose(result.null.q3_max, np.nanmax(q3, axis=1), atol=1e-7)


def test_replaying_the_seeds_equals_keeping_the_replicates(job, monkeypatch):
    kept = job.run(map_in_turn).to_record()
    monkeypatch.setattr(pairs, "KEPT_BYTES", 0)
    assert job.run(map_in_turn).to_record() == kept


def test_a_request_survives_json(job):
    copy = BootstrapRequest.from_record(json.loads(json.dumps(job.to_record(), allow_nan=False)))
    record = json.loads(json.dumps(copy.run(map_in_turn).to_record(), allow_nan=False))
    assert pairs.Bootstrap.from_record(record).to_record() == job.run(map_in_turn).to_record()


@pytest.mark.parametrize(
    "damage",
    [
        lambda record: record.pop("tops"),
        lambda record: record["tops"].pop(),
        lambda record: record["observed"].pop(),
        lambda record: record["answered"].append("1" * 7),
        lambda record: record["groups"][0].__setitem__(1, 99),
        lambda record: record["groups"][0].__setitem__(2, -1),
        lambda record: record["log_weights"][0].__setitem__(1, 500),
        lambda record: record["log_weights"][0].__setitem__(3, 0),
        lambda record: record.update(groups=[]),
        lambda record: record.update(locations="far"),
    ],
)
def test_a_damaged_request_is_refused(job, damage):
    record = job.to_record()
    damage(record)
    with pytest.raises(ValueError):
        BootstrapRequest.from_record(record)


def third_replicate(generator):
    pipeline = Pipeline(generator.layout, Q3Method())
    pipeline.draw_from(generator)
    return pipeline.draw(new_stream(0, ()), 3)


def margins(scores):
    return Counter((tuple(row >= 0), row[row > 0].sum()) for row in scores)


def test_conditional_replicates_keep_each_pattern_and_score(scores, fit):
    job = BootstrapRequest.of(fit, None, "conditional", Sampling(100, 0))
    assert margins(third_replicate(job.to_generator())) == margins(scores)


@pytest.mark.parametrize("hold", [True, False])
def test_absorbing_keeps_the_dependence_and_the_scores(scores, hold):
    scores = np.tile(scores, (3, 1))
    both = (scores[:, [0, 2]] >= 0).all(axis=1)
    scores[both, 2] = scores[both, 0]
    pair, fit = np.array([0, 2]), fit_identified(scores, TOPS, Q3Method())
    generator = absorbing_generator(scores, fit, *([pair] if hold else [pair[:0], [pair]]))
    drawn = third_replicate(generator)
    assert margins(drawn) == margins(scores)
    both = (drawn[:, [0, 2]] >= 0).all(axis=1)
    assert_array_equal(drawn[both, 0], drawn[both, 2])
    assert (drawn[:, 0] == generator.held[:, 0]).all() == hold
    assert (drawn[:, 1] != generator.held[:, 1]).mean() > 0.1
