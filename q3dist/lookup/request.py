"""A question for the lookup, checked."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Final, Self

from q3dist.arrays import to_json_types
from q3dist.errors import InputError, Setting, one_of, real_number
from q3dist.lookup.options import NAMES, Question
from q3dist.method import METHOD_OPTIONS, Q3Method, Sampling
from q3dist.null.design import STATISTICS, Design
from q3dist.null.distribution import check_alpha
from q3dist.null.own_tables import Parameters
from q3dist.null.simulation import check_testable
from q3dist.null.study import REQUIRED, TABLE_OPTIONS, describe

OPTIONAL_AXES: Final = ("person_sd", "item_spread", "threshold_gap")
_RUN_OPTIONS: Final = {*METHOD_OPTIONS, "replicates", "seed"}


def default_tolerance(alpha: float) -> float:
    """2.5% at alpha 0.05 and above, 4% at 0.01, and so on, straight in log alpha."""
    return 0.025 + 0.015 * max(math.log(0.05 / alpha), 0) / math.log(5)


@dataclass(init=False)
class Request:
    """The keywords of `LookupOptions`. None means not stated.

    Attributes
    ----------
    study, method
        What is answered for, with defaults in place of what was not stated.
    omitted
        The design's axes that were not stated and that matter.
    observed
        The value of `statistic` to judge: as stated, or from `largest` and `mean`.
    notes
        How what was stated was understood.
    """

    stated: dict[str, Any]

    def __init__(
        self, stated: dict[str, Any] | None = None, tables: Parameters | None = None, **changes: Any
    ) -> None:
        given = stated | changes if stated else changes
        self.stated = stated = {name: value for name, value in given.items() if value is not None}
        if not stated.keys() <= NAMES:
            raise TypeError(
                f"Request() got an unexpected keyword argument {min(stated.keys() - NAMES)!r}"
            )
        if str(stated.get("estimator")).lower() == "mle":
            stated["estimator"] = "ml"
        run = {name: stated[name] for name in stated.keys() & _RUN_OPTIONS}
        try:
            self.method, sampling = _checked(**run)
        except TypeError:  # a list, which cannot be remembered
            self.method, sampling = _checked.__wrapped__(**run)
        self.first_replicates, self.seed = sampling.replicates, sampling.seed
        self.notes: list[str] = []
        self._describe_study(tables)
        self.alpha = Question.alpha
        if "alpha" in stated:
            self.alpha = real_number("alpha", stated["alpha"], 0.001, 0.5)
        if "replicates" in stated:
            check_alpha(self.alpha, self.first_replicates)
        self.tolerance = self._number("tolerance", 1e-6, 1)
        self._find_observed()

    @property
    def design(self) -> Design:
        """The study, for a request without tables."""
        assert isinstance(self.study, Design)
        return self.study

    def _number(self, name: str, low: float, high: float) -> float | None:
        return real_number(name, self.stated[name], low, high) if name in self.stated else None

    def _describe_study(self, tables: Parameters | None) -> None:
        stated = self.stated
        self.study = study = tables or describe(stated)
        self.tables = study if isinstance(study, Parameters) else None
        self.omitted: tuple[str, ...] = ()
        corrections = stated.keys() & {"reliability", "item_sd"}
        if isinstance(study, Parameters):
            if corrections:
                raise InputError(
                    "Your tables are the whole design: leave out ", Setting(min(corrections)), "."
                )
            self.items, self.method = len(study.thresholds), study.method(self.method)
            check_testable(len(study.persons), self.method)
            return
        check_testable(study.n, self.method, stated=True)
        self.items = study.items
        if corrections:
            spreads = self._trait_sd(study) | self._item_spread(study)
            self.study, stated = replace(study, **spreads), stated | spreads
        relevant = OPTIONAL_AXES[:2] if study.categories == 2 else OPTIONAL_AXES
        self.omitted = tuple([name for name in relevant if name not in stated])

    def _trait_sd(self, design: Design) -> dict[str, Any]:
        """ML and WLE estimates vary more than the trait, by their error. EAPs vary less."""
        if (reliability := self._number("reliability", 0.01, 1)) is None:
            return {}
        if "person_sd" not in self.stated:
            raise InputError(
                Setting("person_sd"),
                " is needed too: the SD of the person estimates, which the reliability corrects.",
            )
        is_eap = self.method.estimator == "eap"
        sd = round(design.person_sd * reliability ** (-0.5 if is_eap else 0.5), 3)
        self.notes.append(
            f"The trait's SD is {sd:.2f}: that of the {'EAP' if is_eap else 'person'} estimates, "
            f"{design.person_sd:g}, {'over' if is_eap else 'times'} the square root of their "
            f"reliability, {reliability:g}."
        )
        return {"person_sd": sd}

    def _item_spread(self, design: Design) -> dict[str, Any]:
        if (sd := self._number("item_sd", 0, 5)) is None:
            return {}
        if "item_spread" in self.stated:
            raise InputError(
                "Give ", Setting("item_sd"), " or ", Setting("item_spread"), ", not both."
            )
        return {
            "item_spread": round(sd * math.sqrt(3 * (design.items - 1) / (design.items + 1)), 3)
        }

    def _find_observed(self) -> None:
        self.largest, self.mean = self._number("largest", -1, 1), self._number("mean", -1, 1)
        usual = "q3_max" if self.largest is not None and self.mean is None else "q3_star"
        self.statistic: str = usual
        if "statistic" in self.stated:
            self.statistic = one_of("statistic", self.stated["statistic"], STATISTICS)
        is_star = self.statistic == "q3_star"
        self.observed = self._number("observed", *(0, 2) if is_star else (-1, 1))
        if self.largest is None:
            if self.mean is not None:
                raise InputError(Setting("largest"), " is needed beside the mean correlation.")
        elif self.observed is not None:
            raise InputError(
                "Give ", Setting("observed"), " or ", Setting("largest"), ", not both."
            )
        elif self.mean is not None and self.mean > self.largest:
            raise InputError(Setting("largest"), " cannot be below the mean correlation.")
        elif not is_star:
            self.observed = self.largest
        elif self.mean is None:
            raise InputError(Setting("mean"), " is needed for Q3,*, the largest Q3 minus the mean.")
        else:
            self.observed = round(self.largest - self.mean, 12)

    def changed(self, **changes: Any) -> Self:
        """The request with other keywords. Tables are not read again."""
        is_same = changes.keys().isdisjoint((*TABLE_OPTIONS, *REQUIRED, *OPTIONAL_AXES))
        return type(self)(self.stated, self.tables if is_same else None, **changes)

    def to_dict(self) -> dict[str, Any]:
        """The stated keywords, as JSON types."""
        plain: dict[str, Any] = to_json_types(self.stated)
        return plain

    @classmethod
    def from_dict(cls, given: dict[str, Any]) -> Self:
        return cls(given)


@lru_cache(typed=True)
def _checked(**stated: Any) -> tuple[Q3Method, Sampling]:
    """Remembered, since checking these would take a third of a lookup's time."""
    return Q3Method.take(stated), Sampling.take(stated)
