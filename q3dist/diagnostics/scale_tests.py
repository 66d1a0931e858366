"""The tests of the whole scale, under the Rasch model and allowing for misfit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from q3dist.arrays import Flags, Floats
from q3dist.diagnostics.findings import DISCRIMINATION, GROUP, ScaleTest
from q3dist.diagnostics.misfit import MARGIN, Misfit, Shift
from q3dist.null.distribution import p_value_of
from q3dist.null.pairs import Bootstrap
from q3dist.null.statistics import CLUSTERS, EIGENVALUE, cluster_contrasts, first_eigenvalues

_Statistic = Callable[[Floats], float]


@dataclass(frozen=True, eq=False)
class ScaleTests:
    """The observed `q3` against a bootstrap. `inside` marks the pairs inside testlets."""

    q3: Floats
    inside: Flags
    bootstrap: Bootstrap
    alpha: float

    def mean_q3(self) -> ScaleTest:
        null = self.bootstrap.null
        replicates = null.q3_max - np.where(np.isfinite(null.q3_star), null.q3_star, 0)
        return ScaleTest.of(float(np.nanmean(self.q3)), replicates, self.alpha, null.n)

    def any_stands(self, shift: Shift) -> bool:
        return any(self._p_value(name, shift) <= self.alpha for name in self._under_rasch)

    def allowing_for(self, misfit: Misfit | None) -> dict[str, ScaleTest]:
        """By name. Without `misfit` they are not retested."""
        tests = dict(self._under_rasch)
        for name, test in tests.items():
            if misfit and test.significant:
                tests[name] = test = replace(test, p_retest=self._p_value(name, misfit.in_all))
                if test.p_retest > self.alpha:
                    slopes_suffice = self._p_value(name, misfit.by_slopes) > self.alpha
                    tests[name] = replace(
                        test,
                        explained_by=DISCRIMINATION if slopes_suffice else GROUP,
                        significant=name not in (CLUSTERS, EIGENVALUE),
                    )
        return tests

    @cached_property
    def _statistics(self) -> dict[str, tuple[_Statistic, Floats]]:
        further: dict[str, _Statistic] = {
            CLUSTERS: lambda q3: cluster_contrasts(self.inside, q3[None])[0],
            EIGENVALUE: lambda q3: first_eigenvalues(q3[None])[0],
        }
        null = self.bootstrap.null
        return {
            "q3_max": (np.nanmax, null.q3_max),
            "q3_star": (lambda q3: np.nanmax(q3) - np.nanmean(q3), null.q3_star),
            **{
                name: (further[name], np.where(np.isnan(values), -np.inf, values))
                for name, values in self.bootstrap.statistics.items()
                if self.alpha * (len(values) + 1) > 1 - 1e-9
            },
        }

    @cached_property
    def _under_rasch(self) -> dict[str, ScaleTest]:
        null = self.bootstrap.null
        tests = {
            name: ScaleTest.of(statistic(self.q3), replicates, self.alpha, null.n)
            for name, (statistic, replicates) in self._statistics.items()
        }
        can_detect = null.critical_value("q3_star", self.alpha).can_detect
        return tests | {"q3_star": replace(tests["q3_star"], can_detect=can_detect)}

    def _p_value(self, name: str, shift: Shift) -> float:
        """With the shift taken out of the observed Q3; never below that under the Rasch model."""
        (statistic, replicates), test = self._statistics[name], self._under_rasch[name]
        if not test.significant:
            return test.p_value
        shifted = test.observed - MARGIN * max(test.observed - statistic(self.q3 - shift.raw), 0)
        return p_value_of(replicates, shifted, self.bootstrap.null.n)
