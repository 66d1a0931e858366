"""What `compare_remedies` returns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar

from q3dist.arrays import Floats, to_json_types
from q3dist.displayed import Displayed
from q3dist.errors import InputError, Setting
from q3dist.remedies.information import Trait
from q3dist.remedies.model import RemedyModel
from q3dist.remedies.recommendation import Recommendation, best_deletion
from q3dist.remedies.steps import Merger
from q3dist.responses.model import ReadingSummary, Responses
from q3dist.responses.selection import Names
from q3dist.version import METHOD_VERSION, __version__
from q3dist.wording import listing

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class RemedyComparison(Displayed):
    """The original scale beside the ways to repair its dependent pairs.

    Attributes
    ----------
    recommendation
        The favoured model's name, whether it fits, and the reasons. See also `favoured`.
    needs_repair
        Whether there is dependence of consequence; if the user named items, among those.
    pairs, pairs_named
        The pairs that the deletions break, and whether the user named the items to repair.
    testlets, steps
        The user's testlets; or else how the merged scale was found, step by step.
    models
        The original, the deletions, and last the merged scale. See also `leading`.
    skipped
        By name, why a model could not be fitted.
    deletions_possible, deletions_tried
        How many ways there are to delete (None if too many to count), and how many were tried.
    trait
        The persons' mean and SD in the original scale's logits. See also `locations`.
    written
        The name of the model whose data were saved, and the file; or None.
    """

    kind: ClassVar[str] = "remedies"

    recommendation: Recommendation
    needs_repair: bool
    pairs: tuple[tuple[str, str], ...]
    pairs_named: bool = field(repr=False)
    testlets: Mapping[str, tuple[str, ...]] = field(repr=False)
    steps: tuple[Merger, ...] = field(repr=False)
    models: tuple[RemedyModel, ...] = field(repr=False)
    skipped: Mapping[str, str] = field(repr=False)
    deletions_possible: int | None = field(repr=False)
    deletions_tried: int = field(repr=False)
    trait: Trait = field(repr=False)
    responses: Responses = field(repr=False)
    written: tuple[str, str] | None = field(default=None, repr=False)

    @property
    def original(self) -> RemedyModel:
        return self.models[0]

    @property
    def favoured(self) -> RemedyModel:
        return next(model for model in self.models if model.name == self.recommendation.model)

    @property
    def leading(self) -> list[RemedyModel]:
        """The models that reports show: the original, the merged scale and the best deletion."""
        deletion = self.favoured if self.favoured.deleted else best_deletion(self.models)
        return [model for model in self.models if not model.deleted] + [*filter(None, [deletion])]

    @property
    def locations(self) -> Floats:
        """Where every model's `information.values` are given, in the original scale's logits."""
        return self.trait.curve_locations()

    @property
    def reading(self) -> ReadingSummary:
        return self.original.analysis.reading

    def model(self, model: str | int | None = None) -> RemedyModel:
        """A model by its name, or by its number from 1 as printed. By default the favoured one."""
        if model is None:
            return self.favoured
        names = [each.name for each in self.models]
        if isinstance(model, str) and (found := Names(names).named(model)):
            return self.models[found[0]]
        numbered = {str(number): each for number, each in enumerate(self.models, start=1)}
        if isinstance(model, str | Integral) and str(model).strip() in numbered:
            return numbered[str(model).strip()]
        if model in self.skipped:
            raise InputError(f"The model {model!r} was not fitted. {self.skipped[str(model)]}")
        choices = listing((f"{number} ({each.name})" for number, each in numbered.items()), 20)
        raise InputError(Setting("model"), f" must be one of {choices}, not {model!r}.")

    def repaired(self, model: str | int | None = None) -> "pd.DataFrame":
        """A model's data, after the source's other columns. See `model` for the choice of it.

        Single items keep the source's codes. A merged item is the sum of its parts' scores, after
        any reversal, counted from the scale's lowest code.
        """
        from q3dist.remedies.repaired_data import repaired_frame

        return repaired_frame(self.responses, self.model(model).repair)

    def repaired_file(self, model: str | int | None = None) -> "pd.DataFrame":
        """`repaired` as it is saved: with a column for the index, if only that names persons."""
        from q3dist.remedies.repaired_data import with_identities

        return with_identities(self.repaired(model), self.responses)

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types, with None for what is untested. It holds no person's data."""
        analysis = self.original.analysis
        record: dict[str, Any] = to_json_types(
            {
                "recommendation": asdict(self.recommendation),
                "needs_repair": self.needs_repair,
                "pairs": self.pairs,
                "pairs_named": self.pairs_named,
                "testlets": self.testlets,
                "steps": [asdict(merger) for merger in self.steps],
                "models": [model.record() for model in self.models],
                "skipped": self.skipped,
                "deletions": {"possible": self.deletions_possible, "tried": self.deletions_tried},
                "locations": self.locations,
                "trait": self.trait._asdict(),
                "written": self.written and {"model": self.written[0], "path": self.written[1]},
                **analysis.null.method.to_dict(),
                "generator": analysis.generator,
                "replicates": analysis.null.replicates,
                "alpha": analysis.alpha,
                "seed": analysis.null.seed,
                "reading": self.reading.to_dict(),
                "version": __version__,
                "method_version": METHOD_VERSION,
            }
        )
        return record
