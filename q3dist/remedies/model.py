"""One version of the scale, with the evidence on it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from q3dist.diagnostics.findings import Pair
from q3dist.diagnostics.result import Analysis
from q3dist.remedies.andersen import AndersenTest
from q3dist.remedies.information import Information
from q3dist.remedies.repairs import Kind, Repair
from q3dist.remedies.restscore import RestscoreFit
from q3dist.wording import counted


@dataclass(frozen=True, eq=False)
class RemedyModel:
    """The original scale, the scale without some items, or the scale with items merged.

    Attributes
    ----------
    deleted, merged
        The original items that are gone, and the parts of each summed item.
    lost_answers
        Answers that a sum cannot use, because the person left out another of its parts.
    item_fit, andersen, andersen_group
        The tests of each item, of the scale by score, and by the user's groups if there are any.
    information
        On the original scale's logits. See also `overstated`.
    analysis
        This model's own Q3 bootstrap and reliability. After a repair it follows selection: the
        same data chose the repair.
    dependent
        The analysis's flagged pairs that are of consequence. In the original, also those pairs
        that the user named which are significant among the pairs named. See also `slight`.
    """

    repair: Repair = field(repr=False)
    deleted: tuple[str, ...]
    merged: Mapping[str, tuple[str, ...]]
    lost_answers: int = field(repr=False)
    item_fit: tuple[RestscoreFit, ...] = field(repr=False)
    andersen: AndersenTest = field(repr=False)
    andersen_group: AndersenTest | None = field(repr=False)
    information: Information = field(repr=False)
    analysis: Analysis = field(repr=False)
    dependent: tuple[Pair, ...] = field(repr=False)

    @property
    def name(self) -> str:
        return self.repair.name

    @property
    def kind(self) -> Kind:
        return self.repair.kind

    @property
    def items(self) -> tuple[str, ...]:
        return self.repair.items

    @property
    def title(self) -> str:
        """A short heading, such as "Without Q2, Q7"."""
        if not self.deleted:
            return "Items merged" if self.merged else "Original scale"
        names = ", ".join(self.deleted)
        return f"Without {names if len(names) <= 20 else counted(len(self.deleted), 'item')}"

    @property
    def overstated(self) -> bool:
        """Whether dependence, in pairs or named sets, inflates information and reliability."""
        clusters = self.analysis.clusters
        return bool(self.dependent or (clusters and clusters.flagged))

    @property
    def slight(self) -> tuple[Pair, ...]:
        """The flagged pairs that are too weak to be worth a repair."""
        dependent = {pair.items for pair in self.dependent}
        return tuple(pair for pair in self.analysis.flagged if pair.items not in dependent)

    @property
    def reliability(self) -> float:
        """Of the persons, as in `analyze`."""
        return self.analysis.precision.persons.reliability

    @property
    def misfitting(self) -> tuple[str, ...]:
        """The items that misfit, allowing for the number of items."""
        return tuple(fit.item for fit in self.item_fit if fit.p_adjusted <= self.analysis.alpha)

    @property
    def failures(self) -> tuple[str, ...]:
        """Which of "dependence", "item_fit", "andersen" and "group" reject the model."""
        alpha, by_group = self.analysis.alpha, self.andersen_group
        checks = {
            "dependence": self.overstated,
            "item_fit": bool(self.misfitting),
            "andersen": self.andersen.all_items.p_value <= alpha,
            "group": by_group is not None and by_group.all_items.p_value <= alpha,
        }
        return tuple(check for check, rejects in checks.items() if rejects)

    def record(self) -> dict[str, Any]:
        """This model's part of the comparison's `to_dict`."""
        analysis = self.analysis
        return {
            "name": self.name,
            "kind": self.kind,
            "items": self.items,
            "deleted": self.deleted,
            "merged": self.merged,
            "n_persons": analysis.n_persons,
            "lost_answers": self.lost_answers,
            "failures": self.failures,
            "andersen": asdict(self.andersen),
            "andersen_group": self.andersen_group and asdict(self.andersen_group),
            "item_fit": [asdict(fit) for fit in self.item_fit],
            "misfitting": self.misfitting,
            "information": {**asdict(self.information), "overstated": self.overstated},
            "reliability": {
                "persons": asdict(analysis.precision.persons),
                "items": asdict(analysis.precision.items),
            },
            "q3_max": asdict(analysis.q3_max),
            "q3_star": asdict(analysis.q3_star),
            "dependent": [vars(pair) for pair in self.dependent],
            "slight": [pair.items for pair in self.slight],
            "follows_selection": self.kind != "original",
            "thresholds": analysis.thresholds,
            "estimator": analysis.estimator,
        }
