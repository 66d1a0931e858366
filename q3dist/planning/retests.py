"""How often `analyze` puts a true dependence down to unequal discrimination.

Dependent items look more discriminating, and on a short scale few others are left to tell the two
apart. No one bootstrap stands for that step, so some data sets go through `analyze` itself.
"""

from functools import partial

import numpy as np

from q3dist.arrays import Scores
from q3dist.detection.replicates import ANALYZED, Simulator
from q3dist.detection.trial import Retests
from q3dist.diagnostics.analysis import analyze_responses
from q3dist.diagnostics.options import AnalysisOptions, Inference
from q3dist.engine.generators import Planted
from q3dist.engine.pipeline import Pipeline
from q3dist.engine.streams import new_stream
from q3dist.errors import InputError
from q3dist.explanations.slopes import fit_slopes
from q3dist.method import Q3Method, Sampling
from q3dist.responses.model import Responses

MOST_ITEMS_RETESTED = 15
_SETS_A_TASK = 5


def data_sets_for(replicates: int) -> int:
    return min(max(replicates // 25, 20), 2_000)


def measure_retests(planted: Planted, simulator: Simulator, alpha: float, count: int) -> Retests:
    """Analyze `count` data sets with the dependence."""
    sampling = Sampling(round(25 / alpha) - 1, simulator.seed)
    options = AnalysisOptions(simulator.method, sampling, Inference(alpha))
    tasks = [range(count)[at : at + _SETS_A_TASK] for at in range(0, count, _SETS_A_TASK)]
    parts = simulator.map_blocks(
        partial(_task, planted, options), tasks, label=f"{simulator.label} the retests"
    )
    retested, lost = np.mean([each for part in parts for each in part], axis=0)
    return Retests(float(retested), float(lost), count)


def _task(planted: Planted, options: AnalysisOptions, numbers: range) -> list[tuple[bool, bool]]:
    pipeline = Pipeline(planted.layout, Q3Method())
    pipeline.draw_from(planted)
    streams = (new_stream(options.sampling.seed, (*ANALYZED, number)) for number in numbers)
    return [_outcome(pipeline.draw(stream), planted, options) for stream in streams]


def _outcome(scores: Scores, planted: Planted, options: AnalysisOptions) -> tuple[bool, bool]:
    """Whether the dependence is liable to a retest, and whether it is found and then lost."""
    tops, pairs = planted.layout.tops, [each[:2] for each in planted.pairs]
    if (scores == scores[0]).all(axis=0).any():  # so sparse that hardly anything is found
        return False, False
    if pairs and not fit_slopes(scores, tops, np.array(pairs)).slopes_differ:
        return False, False
    names = tuple(map(str, range(len(tops))))
    testlets = {str(at): tuple(items) for at, (items, _) in enumerate(planted.testlets)}
    try:
        found = analyze_responses(
            Responses(scores, names, tops, range(len(scores))), testlets, options
        )
    except InputError:  # no pair can be tested
        return False, False
    if found.clusters:
        is_lost = found.clusters.test.significant and not found.clusters.flagged
        return is_lost or bool(found.discrimination), is_lost
    return True, tuple(map(str, pairs[0])) in [pair.items for pair in found.explained]
