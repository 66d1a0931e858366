import itertools
from collections import Counter

import numpy as np
import plain_rasch as plain
import pytest
from scipy import stats

from q3dist.engine.generators import AtLocations, GivenScores
from q3dist.engine.layout import complete_layout, make_layout
from q3dist.engine.parameters import log_weights_from
from q3dist.engine.pipeline import Pipeline
from q3dist.engine.streams import new_stream
from q3dist.method import Q3Method

ITEM_SETS = {
    "dichotomous": [[-1.0], [0.3], [0.0], [1.2]],
    "mixed": [[0.5], [-1.0, 0.2, 0.1], [0.4, -0.6], [0.0]],
    "many categories": [np.linspace(-1, 1, 8), [0.2], [-0.5, 0.5]],
}


@pytest.fixture(params=ITEM_SETS)
def thresholds(request):
    return [np.array(steps) for steps in ITEM_SETS[request.param]]


def tops_of(thresholds):
    return np.array([len(steps) for steps in thresholds])


def drawn(generator, count=1):
    pipeline = Pipeline(generator.layout, Q3Method())
    pipeline.draw_from(generator)
    return pipeline.draw(new_stream(1, ()), count)


def assert_follows(rows, exact):
    seen = Counter(map(tuple, rows.tolist()))
    assert all(exact.get(pattern, 0) > 0 for pattern in seen)
    possible = [pattern for pattern, chance in exact.items() if chance > 0]
    expected = np.array([exact[pattern] for pattern in possible]) * len(rows)
    chi_square = np.sum(([seen[pattern] for pattern in possible] - expected) ** 2 / expected)
    assert len(possible) == 1 or stats.chi2.sf(chi_square, len(possible) - 1) > 1e-4


@pytest.mark.parametrize("sd", [0.0, 1.5])
def test_draws_at_traits(thresholds, sd):
    persons = 300_000
    layout = complete_layout(tops_of(thresholds), persons)
    generator = AtLocations(layout, log_weights_from(thresholds), np.full(persons, 0.4), sd)
    nodes, masses = np.polynomial.hermite_e.hermegauss(60)
    tables = [plain.chances(item, 0.4 + sd * nodes) for item in plain.log_weights_of(thresholds)]
    exact = {
        pattern: np.average(
            np.prod([table[:, k] for table, k in zip(tables, pattern, strict=True)], axis=0),
            weights=masses,
        )
        for pattern in itertools.product(*(range(top + 1) for top in layout.tops))
    }
    assert_follows(drawn(generator), exact)


@pytest.mark.parametrize("replicate", [1, 49])
@pytest.mark.parametrize("unused", [False, True])
def test_draws_given_scores(thresholds, unused, replicate):
    tops, each = tops_of(thresholds), 4_000
    log_weights = log_weights_from(thresholds)
    if unused and tops.max() > 1:
        log_weights[tops.argmax(), 1] = -np.inf
    answered = np.ones((2, len(tops)), bool)
    answered[0, -1] = False
    totals = [np.repeat(np.arange(tops[items].sum() + 1), each) for items in answered]
    layout = make_layout(tops, answered, np.array([len(part) for part in totals]))
    generator = GivenScores.of(layout, log_weights, np.concatenate(totals))
    groups = iter(drawn(generator, replicate).reshape(-1, each, len(tops)))
    for items in answered:
        own = [log_weights[item, : tops[item] + 1] for item in np.flatnonzero(items)]
        for score in range(tops[items].sum() + 1):
            rows = next(groups)
            assert (rows[:, ~items] == -1).all()
            assert_follows(rows[:, items], plain.patterns_given_score(own, score))


def test_the_stream_is_xoshiro128_plus_plus():
    import numba

    from q3dist.engine.lanes import store
    from q3dist.engine.streams import next_words, resume

    @numba.njit
    def first_words(stream, words):
        state = resume(stream)
        for row in range(len(words)):
            state, drawn = next_words(state)
            store(words, (row, 0), drawn)

    def rotated(word, by):
        return (word << by | word >> 32 - by) % 2**32

    stream, words = new_stream(3, (1, 2)), np.zeros((50, 16), np.uint32)
    first_words(stream, words)
    for lane in range(16):
        s = stream[:, lane].tolist()
        for word in words[:, lane]:
            assert word == (rotated((s[0] + s[3]) % 2**32, 7) + s[0]) % 2**32
            shifted = (s[1] << 9) % 2**32
            s[2] ^= s[0]
            s[3] ^= s[1]
            s[1] ^= s[2]
            s[0] ^= s[3]
            s[2] ^= shifted
            s[3] = rotated(s[3], 11)
