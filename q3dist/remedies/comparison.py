"""From responses to a comparison of remedies (Christensen, Makransky & Horton, 2017, Table 3)."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from q3dist.arrays import MISSING
from q3dist.diagnostics.analysis import analyze_responses
from q3dist.diagnostics.findings import TRIVIAL_EXCESS, Pair
from q3dist.diagnostics.options import AnalysisOptions
from q3dist.diagnostics.result import Analysis
from q3dist.engine.fitting import fit_conditional
from q3dist.errors import InputError
from q3dist.explanations.labels import Background
from q3dist.null.blocks import BlockMapper
from q3dist.remedies.andersen import andersen_test, median_split
from q3dist.remedies.given_totals import GivenTotals
from q3dist.remedies.information import Information, Trait
from q3dist.remedies.model import RemedyModel
from q3dist.remedies.recommendation import recommend
from q3dist.remedies.repairs import ItemSets, Pairs, Repair, deletions, merging, unchanged
from q3dist.remedies.restscore import item_restscore_fit
from q3dist.remedies.result import RemedyComparison
from q3dist.remedies.steps import Merger, excess_matrix, merge_stepwise, of_consequence
from q3dist.responses.model import Responses

Testlets = Mapping[str, tuple[int, ...]]


@dataclass
class Examiner:
    """Gathers the evidence on versions of one scale. Each is analyzed only once."""

    responses: Responses
    background: Background
    options: AnalysisOptions
    map_blocks: BlockMapper
    subtests: ItemSets = ()  # each gets the cluster test, as far as it is not merged or deleted
    analyses: dict[Repair, Analysis] = field(default_factory=dict)

    def analyze(self, repair: Repair) -> Analysis:
        if repair not in self.analyses:
            options = self.options
            if repair.kind == "merged":
                options = replace(options, method=replace(options.method, model="partial_credit"))
            repaired, kept = repair.apply(self.responses)
            background = self.background.of_rows(kept)
            self.analyses[repair] = analyze_responses(
                repaired, self._clusters(repair), options, self.map_blocks, background=background
            )
        return self.analyses[repair]

    def _clusters(self, repair: Repair) -> Testlets:
        place = {its[0]: at for at, its in enumerate(repair.members) if len(its) == 1}
        left = (tuple(place[item] for item in its if item in place) for its in self.subtests)
        return {f"T{n}": its for n, its in enumerate(left, 1) if 1 < len(its) < len(repair.items)}

    def examine(self, repair: Repair, common: Trait | None = None) -> tuple[RemedyModel, Trait]:
        names, analysis = self.responses.items, self.analyze(repair)
        repaired, kept = repair.apply(self.responses)
        # Both tests of fit assume independent rows.
        background = self.background.of_rows(kept)
        rows = background.one_row_each(self.options.sampling.seed)
        scores, split = repaired.scores[rows], background.of_rows(rows).group
        groups = GivenTotals(fit_conditional(scores, repaired.max_scores))
        trait = Trait.of(groups)
        used = {member for members in repair.members for member in members}
        answers = np.count_nonzero(self.responses.scores != MISSING, axis=0)[list(used)].sum()
        in_sums = (repaired.scores != MISSING).sum(axis=0) @ list(map(len, repair.members))
        excess = excess_matrix(self.analyze(unchanged(names)))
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
            andersen=andersen_test(repair.items, scores, groups, median_split(groups)),
            andersen_group=andersen_test(repair.items, scores, groups, split) if split else None,
            information=Information.of(groups.fit.log_weights, trait, common or trait),
            analysis=analysis,
            dependent=tuple(of_consequence(analysis, repair, excess)),
        )
        return model, trait


def _significant_as_named(analysis: Analysis, named: Pairs) -> list[Pair]:
    """A pair named in advance competes only with the other named pairs, and need not be flagged."""
    items = len(analysis.items)
    numbers = np.array([a * (2 * items - a - 3) // 2 + b - 1 for a, b in named], int)
    return [
        pair
        for pair in analysis.pairs.take(numbers)
        if pair.p_value * len(named) <= analysis.alpha
        and pair.excess >= TRIVIAL_EXCESS
        and not (pair.flagged or pair.explained_by)
    ]


def compare_repairs(
    examiner: Examiner, item_sets: ItemSets | None, testlets: Testlets, max_deletions: int
) -> RemedyComparison:
    """Fit every version. Named `item_sets` and `testlets` are merged as they are, in one step."""
    responses, names = examiner.responses, examiner.responses.items
    is_named = item_sets is not None or bool(testlets)
    named_pairs = [(each[0], each[1]) for each in item_sets or () if len(each) == 2]
    merged = merging(responses, [*(item_sets or ()), *testlets.values()])
    sums = [members for members in merged.members if len(members) > 1]
    if testlets or any(len(members) > 2 for members in sums):
        # Dependence spread over a set of items may flag no pair, but the cluster test finds it.
        examiner = replace(examiner, subtests=sums)
    original, trait = examiner.examine(unchanged(names))
    dependent = (*original.dependent, *_significant_as_named(original.analysis, named_pairs))
    original = replace(original, dependent=dependent)

    found = [(names.index(pair.items[0]), names.index(pair.items[1])) for pair in dependent]
    steps: list[Merger] = []
    if is_named:
        inside = {pair for members in sums for pair in combinations(members, 2)}
        found = [pair for pair in found if pair in inside]
    else:
        merged, steps = merge_stepwise(responses, examiner.analyze)
    pairs = list(dict.fromkeys([*named_pairs, *found]))
    misfit = np.abs([fit.z for fit in original.item_fit])
    deleting, possible = deletions(names, pairs, misfit, max_deletions) if pairs else ([], 0)
    models, skipped = [original], {}
    for repair in [*deleting, *[merged] * (len(merged.items) < len(names))]:
        try:
            models.append(examiner.examine(repair, trait)[0])
        except InputError as reason:
            skipped[repair.name] = str(reason)
    clusters = original.analysis.clusters
    needs_repair = bool(found or (clusters and clusters.flagged))
    return RemedyComparison(
        recommendation=recommend(models, needs_repair=needs_repair, is_named=is_named),
        needs_repair=needs_repair,
        pairs=tuple((names[first], names[second]) for first, second in pairs),
        pairs_named=is_named,
        testlets={name: tuple(names[at] for at in its) for name, its in testlets.items()},
        steps=tuple(steps),
        models=tuple(models),
        skipped=skipped,
        deletions_possible=possible,
        deletions_tried=len(deleting),
        trait=trait,
        responses=responses,
    )
