import itertools
from collections import Counter

import numpy as np
import plain_rasch as plain
import pytest
from scipy import stats

from q3dist.engine.generators import AtLocations, FreeSlopes, GivenScores, Planted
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
    weights, theta = plain.log_weights_of(thresholds), 0.4 + sd * nodes
    exact = exact_patterns(layout.tops, masses, lambda item, _: plain.chances(weights[item], theta))
    assert_follows(drawn(generator), exact)


def test_persons_who_share_a_random_word_answer_independently():
    persons, chance = 16 * 20_001, 1 / (1 + np.exp(-0.7))  # the last sixteen have no partners
    layout = complete_layout(np.ones(3, int), persons)
    scores = drawn(AtLocations(layout, log_weights_from([np.zeros(1)] * 3), np.full(persons, 0.7)))
    partners = scores[:-16].reshape(-1, 2, 16, 3).transpose(0, 2, 1, 3).reshape(-1, 6)
    patterns = itertools.product((0, 1), repeat=6)
    assert_follows(partners, {x: stats.bernoulli.pmf(x, chance).prod() for x in patterns})
    assert scores[-16:].mean() == pytest.approx(chance, abs=0.2)


def exact_patterns(tops, masses, chances_of):
    """`chances_of(item, pattern)` gives an item's (nodes, categories) chances."""
    return {
        pattern: np.average(
            np.prod([chances_of(i, pattern)[:, k] for i, k in enumerate(pattern)], axis=0),
            weights=masses,
        )
        for pattern in itertools.product(*(range(top + 1) for top in tops))
    }


def test_draws_with_free_slopes_and_a_discrete_trait(thresholds):
    tops, weights = tops_of(thresholds), plain.log_weights_of(thresholds)
    slopes, nodes = np.linspace(0.5, 1.6, len(tops)), np.linspace(-2, 2, 19)
    masses = np.array([np.arange(19.0), np.ones(19)])
    layout, rows = complete_layout(tops, 400_000), np.arange(400_000) % 2
    scores = drawn(FreeSlopes(layout, log_weights_from(thresholds), slopes, nodes, masses, rows))
    for row in range(2):
        exact = exact_patterns(
            tops, masses[row], lambda item, _: plain.chances(weights[item], slopes[item] * nodes)
        )
        assert_follows(scores[rows == row], exact)


def test_draws_with_a_dependent_pair_and_a_testlet(thresholds):
    tops, persons, d = tops_of(thresholds), 300_000, 0.6
    nodes, masses = np.polynomial.hermite_e.hermegauss(40)

    def chances_of(item, pattern):
        steps = thresholds[item]
        if item == 1:  # Marais and Andrich (2008)
            steps = steps + np.where(np.arange(1, len(steps) + 1) <= pattern[0], -d, d)
        theta = 0.2 + nodes * (0.7**0.5 if item in (0, 2) else 0)
        return plain.chances(plain.log_weights_of([steps])[0], theta)

    generator = Planted(
        *(complete_layout(tops, persons), log_weights_from(thresholds), np.full(persons, 0.2)),
        pairs=[(0, 1, d)],
        testlets=[([0, 2], 0.7)],
    )
    assert_follows(drawn(generator), exact_patterns(tops, masses, chances_of))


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
