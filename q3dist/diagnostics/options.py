"""The choices that change an analysis's numbers."""

from dataclasses import dataclass, field
from typing import ClassVar

from q3dist.method import GENERATORS, Q3Method, Sampling
from q3dist.null.distribution import check_alpha
from q3dist.options import Bundle, option


@dataclass(frozen=True)
class Inference(Bundle):
    """How the replicates are drawn, and how they decide."""

    heading: ClassVar[str] = "The tests"

    alpha: float = option(0.05, "Significance level.")
    generator: str = option(
        GENERATORS[0],
        "Redraw responses given each person's score, or draw them at the person estimates, which "
        "rejects too often off target.",
        choices=GENERATORS,
    )
    confirm: bool = option(
        True,
        "Retest flags, to set apart those that stronger pairs or unequal discrimination explain.",
    )


@dataclass(frozen=True)
class AnalysisOptions:
    method: Q3Method = field(default_factory=Q3Method)
    sampling: Sampling = field(default_factory=Sampling)
    inference: Inference = field(default_factory=Inference)

    def __post_init__(self) -> None:
        check_alpha(self.inference.alpha, self.sampling.replicates)
