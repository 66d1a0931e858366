"""What the two fitted models and their tests report."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from q3dist.arrays import Floats, to_json_types


@dataclass(frozen=True)
class Criteria:
    """A model's deviance and its information criteria. Lower is better."""

    deviance: float
    n_parameters: int
    n_persons: int

    @property
    def aic(self) -> float:
        return self.deviance + 2 * self.n_parameters

    @property
    def aicc(self) -> float:
        """The AIC corrected for small samples; NaN with too few persons for that."""
        spare = self.n_persons - self.n_parameters - 1
        if spare <= 0:
            return math.nan
        return self.aic + 2 * self.n_parameters * (self.n_parameters + 1) / spare

    @property
    def bic(self) -> float:
        return self.deviance + self.n_parameters * math.log(self.n_persons)


@dataclass(frozen=True, eq=False)
class Dimension:
    """The trait or a testlet's effect.

    Attributes
    ----------
    interval
        Confidence limits of the variance. The upper one is infinite if the data set none.
    eap_reliability
        var(EAP) / (var(EAP) + mean posterior variance), over all persons; 0 at a variance of 0.
    eap, posterior_sd
        Each person's posterior mean and standard deviation, in logits.
    """

    variance: float
    interval: tuple[float, float]
    eap_reliability: float
    eap: Floats = field(repr=False)
    posterior_sd: Floats = field(repr=False)


@dataclass(frozen=True, eq=False)
class Model(Criteria):
    """A partial credit model fitted by marginal maximum likelihood. The trait's mean is 0.

    Attributes
    ----------
    general
        The trait.
    thresholds
        One array for each item. A threshold beside a category that nobody used is NaN.
    quadrature_error
        The change in deviance from doubling the nodes in every dimension.
    """

    general: Dimension
    thresholds: tuple[Floats, ...] = field(repr=False)
    quadrature_error: float

    def summary(self) -> dict[str, Any]:
        """The entries that both models have in `to_dict`."""
        names = ("deviance", "n_parameters", "aic", "aicc", "bic", "thresholds", "quadrature_error")
        return {name: getattr(self, name) for name in names} | {
            "eap_reliability": self.general.eap_reliability
        }


@dataclass(frozen=True)
class LikelihoodRatio:
    """A test that one or all of the testlet variances are zero.

    Attributes
    ----------
    p_value
        The one to report: `p_bootstrap` if there is one, else `p_mixture`.
    p_mixture
        From the mixture of chi-squares that holds at the boundary.
    p_chi_square
        From a plain chi-square with `df` degrees of freedom, which is conservative.
    """

    statistic: float
    df: int
    p_value: float
    p_mixture: float
    p_chi_square: float
    p_bootstrap: float | None


@dataclass(frozen=True, eq=False)
class TestletEffect(Dimension):
    """One testlet.

    Attributes
    ----------
    variance_ratio
        The variance over the general variance; NaN if that is 0.
    test
        Of this variance, with the other testlets' free.
    p_adjusted
        The p-value after Holm's adjustment over the testlets.
    variance_from_misfit
        The variance that independent items would show, with these data's discriminations and group
        differences. NaN if no test was significant, so that there was nothing to explain.
    explained_by, dependent
        If `p_adjusted` is at most alpha, the testlet is dependent, unless its variance does not
        significantly exceed that. Then it is explained by "discrimination" or "group".
    """

    name: str
    items: tuple[str, ...]
    variance_ratio: float
    test: LikelihoodRatio
    p_adjusted: float
    variance_from_misfit: float
    explained_by: str | None
    dependent: bool

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "items": self.items,
            "variance": self.variance,
            "variance_interval": self.interval,
            "variance_ratio": self.variance_ratio,
            "eap_reliability": self.eap_reliability,
            **asdict(self.test),
            "p_adjusted": self.p_adjusted,
            "variance_from_misfit": self.variance_from_misfit,
            "explained_by": self.explained_by,
            "dependent": self.dependent,
        }


@dataclass(frozen=True, eq=False)
class ModelComparison:
    """The unidimensional model against the Rasch testlet model.

    Attributes
    ----------
    effects
        The testlets, in the order of the map.
    likelihood_ratio, explained_by
        The test that no testlet has an effect; and the misfit that makes it reject, if any does.
    bootstrap
        The number of replicates behind each bootstrap p-value, or 0.
    rows
        Each person's identity in the source, in the order of the person scores.
    warnings
        Plain sentences on estimates that should not be taken at face value.
    """

    unidimensional: Model
    testlet: Model
    effects: tuple[TestletEffect, ...]
    likelihood_ratio: LikelihoodRatio
    explained_by: str | None
    alpha: float
    bootstrap: int
    seed: int
    rows: Sequence[object] = field(repr=False)
    warnings: tuple[str, ...]

    @property
    def dependent(self) -> tuple[str, ...]:
        """The names of the testlets whose effect is significant, and not explained otherwise."""
        return tuple(effect.name for effect in self.effects if effect.dependent)

    def person_scores(self) -> dict[str, Sequence[object] | Floats]:
        """The columns of a table with a row for each person: identity, then EAPs and their SDs."""
        dimensions = {
            "unidimensional": self.unidimensional.general,
            "general": self.testlet.general,
            **{f"testlet_{effect.name}": effect for effect in self.effects},
        }
        columns: dict[str, Sequence[object] | Floats] = {"row": list(self.rows)}
        for name, dimension in dimensions.items():
            columns |= {f"{name}_eap": dimension.eap, f"{name}_sd": dimension.posterior_sd}
        return columns

    def to_dict(self) -> dict[str, Any]:
        """Everything, as strict JSON: null stands for undefined, and for no upper limit."""
        plain, full = self.unidimensional, self.testlet
        result: dict[str, Any] = to_json_types(
            {
                "n_persons": plain.n_persons,
                "alpha": self.alpha,
                "bootstrap": self.bootstrap,
                "seed": self.seed,
                "unidimensional": {
                    "variance": plain.general.variance,
                    "variance_interval": plain.general.interval,
                    **plain.summary(),
                },
                "testlet": {
                    "general_variance": full.general.variance,
                    "general_variance_interval": full.general.interval,
                    "testlet_variances": {each.name: each.variance for each in self.effects},
                    **full.summary(),
                },
                "likelihood_ratio": asdict(self.likelihood_ratio),
                "explained_by": self.explained_by,
                "testlets": [effect.to_dict() for effect in self.effects],
                "dependent": self.dependent,
                "warnings": self.warnings,
            }
        )
        # Scores are finite, so they skip the slow conversion. A frame's labels can be anything.
        result["persons"] = {
            name: column.tolist() if isinstance(column, np.ndarray) else list(map(_label, column))
            for name, column in self.person_scores().items()
        }
        return result


def _label(row: object) -> object:
    return to_json_types(row) if isinstance(row, int | float | np.number) else str(row)
