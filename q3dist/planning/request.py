"""A checked request for power, which runs the same here, on a cluster or in the service."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from q3dist import limits
from q3dist.arrays import Floats
from q3dist.detection.replicates import Simulator, typical_bootstrap
from q3dist.detection.trial import MOST_DEPENDENCE, Scale, Solution, Trial, solve
from q3dist.engine.generators import Planted
from q3dist.engine.layout import complete_layout
from q3dist.engine.parameters import log_weights_from
from q3dist.errors import InputError, Setting
from q3dist.method import Q3Method, Sampling
from q3dist.null.blocks import BlockMapper
from q3dist.null.cost import shape_seconds
from q3dist.null.distribution import check_alpha
from q3dist.null.own_tables import Parameters
from q3dist.null.simulation import check_testable
from q3dist.planning.plan import Plan, Study
from q3dist.planning.result import Estimate, PowerResult
from q3dist.planning.retests import MOST_ITEMS_RETESTED, data_sets_for, measure_retests

MOST_PERSONS = 100_000  # that a search tries
FAMILIAR_SIZES = (0.25, 0.5, 1.0)
_CURVE_FACTORS = np.sqrt(np.linspace(0.25, 2.5, 19))


@dataclass(frozen=True)
class PowerRequest:
    """A plan in JSON's types, with its method. Make one with `of`."""

    plan: Plan
    method: Q3Method
    sampling: Sampling

    def __post_init__(self) -> None:
        check_alpha(self.plan.alpha, self.sampling.replicates)
        if self.plan.unknown and self.plan.target <= self.plan.alpha:
            raise InputError(Setting("target"), " must be above ", Setting("alpha"), ".")
        for study in self.plan.studies():
            check_testable(study.n or MOST_PERSONS, self.method, stated=True)
            tops = {len(steps) for steps in study.thresholds}
            if self.method.model == "rating_scale" and len(tops) > 1:
                raise InputError(
                    "The items differ in their number of categories. Use ",
                    *(Setting("model", "partial_credit"), "."),
                )

    @classmethod
    def of(cls, plan: Plan, method: Q3Method, sampling: Sampling) -> "PowerRequest":
        """Check what the user stated, and read any tables."""
        plan.check_choices()
        if plan.thresholds is not None:
            persons = [0, 0, 0] if plan.persons is None else plan.persons
            tables = Parameters.read(plan.thresholds, persons, "plugin")
            persons = None if plan.persons is None else tables.persons.tolist()
            plan = replace(
                plan, thresholds=[x.tolist() for x in tables.thresholds], persons=persons
            )
            method = tables.method(method)
        return cls(plan.in_numbers(), method, sampling)

    def to_record(self) -> dict[str, Any]:
        """Strict JSON for `from_record`."""
        return asdict(self)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "PowerRequest":
        """Rebuild and check a request that came from outside. It opens no file."""
        try:
            plan = Plan(**record["plan"])
            rows = [*([] if plan.thresholds is None else plan.thresholds), plan.persons or []]
            if not all(type(x) in (int, float) for row in rows for x in row):
                raise TypeError("thresholds and persons must be lists of numbers")
            plan.check_choices()
            return cls(
                plan.in_numbers(), Q3Method(**record["method"]), Sampling(**record["sampling"])
            )
        except InputError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"This is not a request for power: {error}") from error

    def seconds(self) -> float:
        """A rough price on one core."""
        seconds, replicates = 0.0, self.sampling.replicates
        for study in self.plan.studies():
            shape = study.n or _first_guess(study), len(study.thresholds)
            each = shape_seconds(*shape, sum(map(len, study.thresholds)))
            analyses = data_sets_for(replicates) * self._is_retested(study)
            seconds += 6 * each * replicates + analyses * (0.015 + 500 * each)
        return seconds * (1.5 if self.plan.unknown else 1)

    def run(self, map_blocks: BlockMapper) -> PowerResult:
        simulator, studies = (
            Simulator(self.method, self.sampling.seed, map_blocks),
            self.plan.studies(),
        )
        estimates = []
        for number, study in enumerate(studies, start=1):
            label = f"Simulating study {number} of {len(studies)}" if studies[1:] else "Simulating"
            estimates.append(self._estimate(study, replace(simulator, label=label)))
        one_design = all(study.design == studies[0].design for study in studies)
        return PowerResult(
            estimates=tuple(estimates),
            lists=self.plan.lists,
            size_name=self.plan.size_name,
            solved=self.plan.unknown,
            target=self.plan.target,
            alpha=self.plan.alpha,
            in_q3=_in_q3(studies[0], simulator) if one_design else (),
            top_score=max(len(steps) for study in studies for steps in study.thresholds),
            method=self.method,
            sampling=self.sampling,
        )

    def _is_retested(self, study: Study) -> bool:
        return self.plan.confirm and len(study.thresholds) <= MOST_ITEMS_RETESTED

    def _estimate(self, study: Study, simulator: Simulator) -> Estimate:
        plan, full = self.plan, self.sampling.replicates

        def trial_at(value: float, replicates: int) -> Trial:
            n = study.n or round(value)
            planted = planted_in(study, n, value if study.size is None else study.size)
            null = typical_bootstrap(planted, simulator.seed)
            # Most of the error comes from the critical value, so it gets more replicates.
            chance = simulator.by_chance(planted, null, min(2 * replicates, limits.MAX_REPLICATES))
            found = simulator.with_dependence(planted, replicates, chance)
            trial = Trial.of(found, chance.values, plan.alpha, n)
            if not self._is_retested(study) or trial.power() < 0.02:
                return trial
            retests = measure_retests(planted, simulator, plan.alpha, data_sets_for(replicates))
            return replace(trial, retests=retests)

        if plan.unknown is None:
            return self._reported(study, Solution(trial_at(0, full), 0, 1), None)
        if study.n is None:
            most = min(MOST_PERSONS, limits.MAX_CELLS // len(study.thresholds))
            low = min(self.method.min_pair_n, most)
            scale = Scale(min(max(_first_guess(study), low), most), low, most, 2)
        else:
            scale = Scale(min(10 / study.n**0.5, 2), 1e-3, MOST_DEPENDENCE, 1)
        # Cheap trials come near the answer, so that one at full length usually settles it.
        least = round(15 / plan.alpha)
        stages = [(least, 0.6), (max(full // 8, least), 0.35)]
        stages = [*(stage for stage in stages if stage[0] < full), (full, 0.2)]
        return self._reported(study, solve(trial_at, scale, plan.target, stages), scale)

    def _reported(self, study: Study, solution: Solution, scale: Scale | None) -> Estimate:
        (trial, value, factor), target = solution, self.plan.target
        n, size = study.n, study.size
        interval: tuple[float, float] | None = None
        if scale and factor:
            levels = np.clip(target + trial.error(factor) * np.array([-1, 1]), 0, 1)
            low, high = (scale.moved(value, trial.factor(level)) for level in levels)
            if n is None:
                n, interval = math.ceil(round(value * factor**2, 6)), (int(low), math.ceil(high))
                factor = (n / round(value)) ** 0.5
            else:
                size, interval = value * factor, (low, high)
        reached, factor = factor is not None, factor or 1
        curve = [
            (round(n * x**2), trial.power(factor * x)) for x in _CURVE_FACTORS if reached and n
        ]
        return Estimate(
            design=study.design,
            n=n,
            size=size,
            dependent_items=[
                [at + 1 for at in each] for each in (*study.testlets, study.pair) if each
            ],
            power=trial.power(factor),
            error=trial.error(factor),
            q3_star_power=trial.q3_star_power(factor),
            excess=trial.signal * trial.sd * (factor if study.size is None else 1),
            lost=trial.retests.lost,
            interval=interval,
            limit=None if reached else value,
            curve=[point for point in curve if point[0] >= self.method.min_pair_n],
        )


def planted_in(study: Study, n: int, size: float) -> Planted:
    """The generator of `n` persons' responses, with a dependence of this size."""
    layout = complete_layout(np.array([len(steps) for steps in study.thresholds]), n)
    if study.persons is None:
        centres, sd = np.full(n, study.design["targeting"]), study.design["person_sd"]
    else:
        centres, sd = np.quantile(study.persons, (np.arange(n) + 0.5) / n), 0.0
    return Planted(
        layout,
        log_weights_from(study.thresholds),
        centres,
        sd,
        pairs=[(study.pair[0], study.pair[1], size)] if study.pair else [],
        testlets=[(items, size) for items in study.testlets],
    )


def _first_guess(study: Study) -> int:
    return min(round(100 / (study.size or 1) ** 2), MOST_PERSONS)


def _in_q3(study: Study, simulator: Simulator) -> list[tuple[float, float]]:
    """What the `FAMILIAR_SIZES` add to Q3, in samples so large that N no longer matters."""
    simulator = replace(simulator, label="Converting to Q3")
    null = planted_in(study, 2_000, 0)
    chance = simulator.by_chance(null, null, 100, all_pairs=False)

    def mean(values: Floats) -> float:
        return float(np.nanmean(values)) if np.isfinite(values).any() else math.nan

    def excess(size: float) -> float:
        found = simulator.with_dependence(planted_in(study, 2_000, size), 100, chance)
        return mean(found[0]) - mean(chance.values[0])

    return [(size, excess(size)) for size in FAMILIAR_SIZES]
