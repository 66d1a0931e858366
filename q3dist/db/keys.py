"""What identifies a simulated null distribution."""

import hashlib
import json
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Final

from q3dist.method import Q3Method
from q3dist.null.design import Design
from q3dist.version import METHOD_VERSION

GENERATOR: Final = "design"  # persons drawn from the design's normal trait


@dataclass(frozen=True)
class ResultKey:
    """Everything that the numbers of a simulation depend on. Equal keys give equal numbers."""

    design: Design
    method: Q3Method
    replicates: int
    seed: int
    method_version: int = METHOD_VERSION

    def __post_init__(self) -> None:
        object.__setattr__(self, "design", self.design.canonical())
        object.__setattr__(self, "method", replace(self.method, program=None))  # only a label

    @property
    def id(self) -> str:
        """32 hexadecimal digits."""
        return hashlib.sha256(json.dumps(self.to_dict(), sort_keys=True).encode()).hexdigest()[:32]

    def to_dict(self) -> dict[str, Any]:
        """Flat, as JSON types."""
        return {
            **asdict(self.design),
            **self.method.to_dict(),
            "generator": GENERATOR,
            "replicates": self.replicates,
            "seed": self.seed,
            "method_version": self.method_version,
        }

    @classmethod
    def from_dict(cls, given: dict[str, Any]) -> "ResultKey":
        design = Design(**{field.name: given[field.name] for field in fields(Design)})
        run = (given[name] for name in ("replicates", "seed", "method_version"))
        return cls(design, Q3Method.take(dict(given)), *run)
