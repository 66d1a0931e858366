"""What a lookup returns."""

import math
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Final, Literal

from q3dist.displayed import Displayed
from q3dist.method import Q3Method
from q3dist.null.design import Design

Source = Literal["grid", "interpolated", "stored", "simulated"]
Verdict = Literal["dependence", "no_evidence", "borderline", "cannot_detect", "undecided"]


@dataclass(frozen=True)
class ObservedTest:
    """An observed statistic, judged.

    Attributes
    ----------
    p_value
        For the answer's design. Where `p_bound` is "below" or "above", the p-value lies on that
        side of this number: the observed value is beyond the known part of the distribution.
    verdict
        "borderline" is within the error of the critical value. "undecided" means that the
        keywords in `needs` must be stated first.
    checked
        What was not stated, each with the values or the span under which the verdict holds.
    largest, mean
        The residual correlations from which `observed` came, if they were given.
    """

    observed: float
    p_value: float
    p_bound: Literal["below", "above"] | None
    verdict: Verdict
    needs: tuple[str, ...]
    checked: dict[str, tuple[Any, ...]]
    largest: float | None
    mean: float | None


_ESTIMATORS: Final = {
    "wle": "WLE persons",
    "ml": "ML persons",
    "eap": "EAP persons",
    "posterior": "the persons' posteriors",
}
_ITEM_ESTIMATORS: Final = {"cml": "conditional", "jml": "joint", "mml": "marginal"}
_NO_TEST = dict.fromkeys(field.name for field in fields(ObservedTest))


@dataclass(frozen=True)
class CriticalValue(Displayed):
    """A critical value of Q3,* or Q3,max, with its error, source and assumptions.

    Attributes
    ----------
    error
        A 95% half-width for `design`, from simulation and interpolation together.
    range
        The lowest and highest critical value over the axes in `range_over`, which maps each to
        its span. None if nothing was omitted, or the grid has no omitted axis.
    source
        "grid" on a node, "interpolated" between nodes, "stored" from an earlier simulation,
        "simulated" from a new one.
    omitted
        The axes that were not stated. `design` has the reference design's values for them.
    can_detect
        False where the value is the highest that the statistic can reach.
    replicates, result_id
        Of the simulation behind a stored or simulated answer.
    test
        The judgement of an observed value, if one was given.
    own_tables
        In place of `design`, a summary of the user's own item and person tables.
    notes
        How the input was understood, and what to beware of.
    """

    kind: ClassVar[str] = "lookup"

    statistic: str
    alpha: float
    value: float
    error: float
    source: Source
    design: Design | None
    method: Q3Method
    omitted: tuple[str, ...]
    range: tuple[float, float] | None
    range_over: dict[str, tuple[float, float]]
    can_detect: bool
    seed: int
    method_version: int
    replicates: int | None = None
    result_id: str | None = None
    test: ObservedTest | None = None
    own_tables: dict[str, Any] | None = None
    notes: tuple[str, ...] = ()

    @property
    def p_value(self) -> float | None:
        return self.test.p_value if self.test else None

    @property
    def verdict(self) -> Verdict | None:
        return self.test.verdict if self.test else None

    @property
    def is_exceeded(self) -> bool:
        """Whether the observed value is above this one, and not merely tied with it."""
        test = self.test
        return test is not None and test.observed > self.value and test.p_value <= self.alpha

    @property
    def most_categories(self) -> int:
        return self.design.categories if self.design else max((self.own_tables or {})["categories"])

    @property
    def assumptions(self) -> list[str]:
        """What must be true of a study for the value to hold. The last is how Q3 is computed."""
        text = method_phrase(self.method, self.most_categories)
        return [
            *(_of_design(self.design) if self.design else tables_phrases(self.own_tables or {})),
            text,
        ]

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON. The keys of the method and of the test are at the top level."""
        # Built by hand: a deep copy would cost more than the lookup.
        values = {
            **vars(self),
            **self.method.to_dict(),
            **(vars(self.test) if self.test else _NO_TEST),
            "error": self.error if math.isfinite(self.error) else None,
            "design": self.design and dict(vars(self.design)),
            "notes": list(self.notes),
            "omitted": list(self.omitted),
            "range": list(self.range) if self.range else None,
            "range_over": {name: list(span) for name, span in self.range_over.items()},
            "needs": list(self.test.needs) if self.test else None,
            "checked": self.test and {name: list(x) for name, x in self.test.checked.items()},
            "assumptions": self.assumptions,
        }
        del values["method"], values["test"]
        return values

    @classmethod
    def from_dict(cls, given: dict[str, Any]) -> "CriticalValue":
        def own(kind: type) -> dict[str, Any]:
            found = {field.name: given.get(field.name) for field in fields(kind)}
            return {key: tuple(item) if type(item) is list else item for key, item in found.items()}

        def tuples(name: str) -> dict[str, Any]:
            return {key: tuple(listed) for key, listed in (given.get(name) or {}).items()}

        test: dict[str, Any] = own(ObservedTest) | {"checked": tuples("checked")}
        rebuilt: dict[str, Any] = {
            "error": math.inf if given["error"] is None else given["error"],
            "design": given["design"] and Design(**given["design"]),
            "method": Q3Method.take(dict(given)),
            "range_over": tuples("range_over"),
            "test": None if given["observed"] is None else ObservedTest(**test),
            "notes": tuple(given.get("notes", ())),
        }
        return cls(**own(cls) | rebuilt)


def method_phrase(method: Q3Method, categories: int) -> str:
    text = f"{method.residuals} residuals from {_ESTIMATORS[method.estimator]}"
    if items := _ITEM_ESTIMATORS.get(method.item_estimator):
        text += f" and {items} ML items"
    if method.model == "rating_scale" and categories > 2:
        text += ", rating scale model"
    return f"{text}, extreme persons {'kept' if method.extremes == 'keep' else 'dropped'}"


def _of_design(design: Design) -> list[str]:
    thresholds = f", thresholds {design.threshold_gap:g} apart" if design.categories > 2 else ""
    return [
        f"{design.n:,} persons answer all {design.items:,} items, each with "
        f"{design.categories} categories",
        f"normal trait, targeting {design.targeting:g} and SD {design.person_sd:g}",
        f"items evenly spaced over ±{design.item_spread:g} logits{thresholds}",
    ]


def tables_phrases(tables: dict[str, Any]) -> list[str]:
    share = "under 0.1%" if tables["missing"] < 0.001 else f"{tables['missing']:.1%}"
    missing = f", with {share} of the answers missing at random" * bool(tables["missing"])
    is_conditional = tables["generator"] == "conditional"
    return [
        f"{tables['n']:,} persons answer {'all ' * (not missing)}{tables['items']} items{missing}",
        "the items have their estimated thresholds",
        f"each person keeps their {'total score' if is_conditional else 'estimated location'}",
    ]
