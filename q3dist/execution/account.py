"""One job's standing on a cluster that it shares with others."""

from dataclasses import dataclass, field
from uuid import uuid4

USAGE_TOPIC = "q3dist-usage"  # its events: an account's id, CPU seconds, whether the task is long


@dataclass
class Account:
    """Its owner adds up what the workers report, and may lower the priority at any time."""

    priority: int = 0  # higher ones start first
    seconds: float = 0  # of the workers' CPU
    has_long_tasks: bool = False
    id: str = field(default_factory=lambda: uuid4().hex)
