"""From responses to a comparison of remedies (Christensen, Makransky & Horton, 2017, Table 3)."""

import math
from typing import NamedTuple

import numpy as np

from q3dist.arrays import MISSING
from q3dist.diagnostics.analysis import analyze_responses
from q3dist.diagnostics.findings import Pair
from q3dist.diagnostics.options import AnalysisOptions
from q3dist.diagnostics.result import Analysis
from q3dist.engine.fitting import fit_conditional
from q3dist.errors import InputError
from q3dist.null.blocks import BlockMapper, map_in_turn
from q3dist.remedies.andersen import Split, andersen_test, median_split
from q3dist.remedies.information import Information, Trait
from q3dist.remedies.model import RemedyModel
from q3dist.remedies.recommendation import recommend
from q3dist.remedies.repairs import Pairs, Repair, deletions, merging, unchanged
from q3dist.remedies.restscore import item_restscore_fit
from q3dist.remedies.result import RemedyComparison
from q3dist.remedies.score_groups import ScoreGroups
from q3dist.responses.model import Responses


def _dependent(analysis: Analysis, named: Pairs) -> tuple[Pair, ...]:
    """A pair named in advance competes only with the other named pairs, unless it is induced."""
    positions, chosen = analysis.pairs.positions.tolist() if named else [], set(named)
    numbers = np.array([at for at, pair in enumerate(positions) if tuple(pair) in chosen], int)
    significant = (
        pair
        for pair in analysis.pairs.take(numbers)
        if pair.p_value * len(named) <= analysis.alpha and not (pair.flagged or pair.induced)
    )
    return (*analysis.flagged, *significant)


class _Examiner(NamedTuple):
    """Gathers the evidence on one version of the scale."""

    responses: Responses
    split: Split | None
    options: AnalysisOptions
    map_blocks: BlockMapper

    def examine(
        self, repair: Repair, common: Trait | None = None, named: Pairs = ()
    ) -> tuple[RemedyModel, Trait]:
        repaired, kept = repair.apply(self.responses)
        analysis = analyze_responses(repaired, None, self.options, self.map_blocks)
        scores, names = repaired.scores, self.responses.items
        groups = ScoreGroups(fit_conditional(scores, repaired.max_scores))
        split = self.split and self.split._replace(of_person=self.split.of_person[kept])
        trait = Trait.of(groups)
        used = {member for members in repair.members for member in members}
        answers = np.count_nonzero(self.responses.scores != MISSING, axis=0)[list(used)].sum()
        in_sums = np.count_nonzero(scores != MISSING, axis=0) @ list(map(len, repair.members))
        model = RemedyModel(
            repair=repair,
            deleted=tuple(name for at, name in enumerate(names) if at not in used),
            merged={
                name: tuple(names[member] for member in members)
                for name, members in zip(repair.items, repair.members, strict=True)
                if len(members) > 1
            },
            lost_answers=int(answers - in_sums),
            item_fit=item_restscore_fit(repair.items, scores, groups),
            andersen=andersen_test(repair.items, scores, groups, split or median_split(groups)),
            information=Information.of(groups.fit.log_weights, trait, common or trait),
            analysis=analysis,
            dependent=_dependent(analysis, named),
        )
        return model, trait


def compare_repairs(
    responses: Responses,
    pairs: Pairs | None,
    split: Split | None,
    max_deletions: int,
    options: AnalysisOptions,
    map_blocks: BlockMapper = map_in_turn,
) -> RemedyComparison:
    """Fit every version. By default `pairs` are the confirmed ones, and `split` is the median."""
    examiner, names = _Examiner(responses, split, options, map_blocks), responses.items
    original, trait = examiner.examine(unchanged(names), named=pairs or ())
    pairs_named = pairs is not None
    if pairs is None:
        table = original.analysis.pairs
        pairs = [(a, b) for a, b in table.positions[table.ranked(only="flagged")].tolist()]
    misfit = np.array([math.fabs(fit.z) for fit in original.item_fit])
    deleting, possible = deletions(names, pairs, misfit, max_deletions) if pairs else ([], 0)
    models, skipped = [original], {}
    for repair in [*deleting, merging(names, pairs, responses.other_columns)] if pairs else []:
        try:
            models.append(examiner.examine(repair, trait)[0])
        except InputError as reason:
            skipped[repair.name] = str(reason)
    return RemedyComparison(
        recommendation=recommend(models),
        pairs=tuple((names[first], names[second]) for first, second in pairs),
        pairs_named=pairs_named,
        models=tuple(models),
        skipped=skipped,
        deletions_possible=possible,
        deletions_tried=len(deleting),
        trait=trait,
        responses=responses,
    )
