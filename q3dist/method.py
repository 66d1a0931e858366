"""How Q3 is computed, and how many replicates judge it."""

from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Final, Self

from q3dist import limits
from q3dist.errors import InputError, Setting, one_of, whole_number
from q3dist.options import Bundle, option

RESIDUALS: Final = ("raw", "standardized")
GENERATORS: Final = ("conditional", "plugin")

# Each program at its own defaults, as far as they differ from those of `Q3Method`.
PROGRAMS: Final[dict[str, dict[str, str]]] = {
    "winsteps": {
        "model": "rating_scale",
        "item_estimator": "jml",
        "estimator": "ml",
        "residuals": "standardized",
        "extremes": "drop",
        "gaps": "zero",
    },
    "rumm": {"residuals": "standardized", "extremes": "drop"},
    "mirt": {"item_estimator": "mml", "estimator": "eap", "empty_categories": "close"},
    "tam": {"item_estimator": "mml", "estimator": "posterior"},
    "erm": {
        "item_estimator": "cml",
        "estimator": "ml",
        "residuals": "standardized",
        "extremes": "drop",
    },
    "easyrasch2": {"item_estimator": "cml", "residuals": "standardized"},
}

_FROM_POSTERIOR: Final = ("eap", "posterior")
_ALWAYS_LISTED: Final = ("residuals", "extremes", "min_pair_n")


class _Unstated(str):
    """A model that the user left out, so that their data file may choose it."""


def _choice(help: str, *choices: str) -> Any:
    default = choices[0]
    return option(default, help, choices=choices, default_text=f"the program's, or {default}")


@dataclass(frozen=True)
class Q3Method(Bundle):
    """The way from responses to residual correlations. A null holds only for its own method."""

    heading: ClassVar[str] = "How Q3 is computed"

    residuals: str = _choice("The type of residual.", *RESIDUALS)
    extremes: str = _choice("Persons with the lowest or highest possible score.", "keep", "drop")
    min_pair_n: int = option(20, "Pairs answered by fewer persons are not tested.")
    program: str | None = option(
        None,
        "Compute Q3 as this program does. Options given beside it override its own.",
        choices=tuple(PROGRAMS),
    )
    model: str = _choice("The Rasch model.", "partial_credit", "rating_scale")
    item_estimator: str = _choice(
        "Items by pairwise, full conditional, joint or marginal maximum likelihood.",
        *("pairwise", "cml", "jml", "mml"),
    )
    estimator: str = _choice(
        "Persons by Warm's estimate, maximum likelihood, the posterior mean, or with the expected "
        "score averaged over the posterior.",
        *("wle", "ml", "eap", "posterior"),
    )
    gaps: str = _choice(
        "A missing answer leaves the person out of that item's pairs, or is a residual of zero.",
        *("pairwise", "zero"),
    )
    empty_categories: str = _choice(
        "An inner category that nobody chose keeps its place, or the higher ones move down.",
        *("keep", "close"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("min_pair_n", whole_number("min_pair_n", self.min_pair_n, 3, limits.MAX_PERSONS))
        if self.estimator in _FROM_POSTERIOR and self.item_estimator != "mml":
            raise InputError(
                Setting("estimator", self.estimator),
                " needs the trait's distribution, which only ",
                Setting("item_estimator", "mml"),
                " estimates.",
            )

    @classmethod
    def of(cls, **stated: Any) -> Self:
        """The program's method, if one is named, with the other stated options in its place."""
        has_model = "model" in stated
        if (program := stated.get("program")) is not None:
            stated = PROGRAMS[one_of("program", program, list(PROGRAMS))] | stated
        if str(stated.get("estimator")).lower() in _FROM_POSTERIOR:
            stated.setdefault("item_estimator", "mml")
        method = cls(**stated)
        if not has_model:
            method._set("model", _Unstated(method.model))
        return method

    def for_data(self, model: str | None) -> Self:
        """With the model that a control file names, unless the user stated one."""
        return replace(self, model=model) if model and isinstance(self.model, _Unstated) else self

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON. Without a program, most are left out at their default."""
        return {
            name: value
            for name, value in asdict(self).items()
            if self.program or name in _ALWAYS_LISTED or value != getattr(Q3Method, name)
        }


METHOD_OPTIONS: Final = tuple(each.name for each in Q3Method.options())


@dataclass(frozen=True)
class Sampling(Bundle):
    """The Monte Carlo sample behind a null distribution."""

    heading: ClassVar[str] = "The simulation"

    replicates: int = option(10_000, "Number of simulated data sets.")
    seed: int = option(0, "The same seed gives the same numbers, whatever runs them.")

    def __post_init__(self) -> None:
        low, high = limits.MIN_REPLICATES, limits.MAX_REPLICATES
        self._set("replicates", whole_number("replicates", self.replicates, low, high))
        self._set("seed", whole_number("seed", self.seed, 0, limits.MAX_SEED))
