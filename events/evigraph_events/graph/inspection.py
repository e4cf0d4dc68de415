"""What an inspection reports, and the rules that compare two of them."""

from collections.abc import Sequence
from typing import Literal

from evigraph_events.values import Value

IssueType = Literal[
    "MISSING_DEPENDENCY",
    "GAP_MISALIGNMENT",
    "HYPOTHESIS_EXPERIMENT_MISALIGNMENT",
    "EXECUTION_FAILURE",
    "DATA_INCONSISTENCY",
    "UNSUPPORTED_CLAIM",
    "NO_RETAINED_CLAIM",
    "CONSTRUCTION_ERROR",
]


class Issue(Value, frozen=True):
    node: str
    kind: IssueType
    reason: str
    found_by: Literal["code", "model"] = "code"


class RepairGroup(Value, frozen=True):
    """The earliest weak node on its chains, and everything that depends on it."""

    issue: Issue
    depth: int
    subordinates: tuple[str, ...]
    blocking: bool
    """Readiness is impossible while it stands."""
    repairable: bool
    """False where a repair would have to rewrite what the user gave."""

    @property
    def root(self) -> str:
        return self.issue.node


class Inspection(Value, frozen=True):
    status: Literal["READY", "REPAIRABLE", "REINITIALIZE", "INCOMPLETE"]
    weak_roots: tuple[RepairGroup, ...]
    valid_chains: tuple[str, ...]
    """Each complete valid chain, as a hash of its nodes' ids and contents. Sorted."""


class Checkpoint(Value, frozen=True):
    """A version of the graph during a repair: the base is step 0, and each action adds one."""

    step: int
    inspection: Inspection


def select_repair_group(groups: Sequence[RepairGroup]) -> RepairGroup:
    return min(groups, key=lambda group: (not group.blocking, group.depth, group.root))


def is_degrading(candidate: Inspection, base: Inspection) -> bool:
    """A repair is worse than its base if it has more weak roots or has lost a valid chain."""
    more_roots = len(candidate.weak_roots) > len(base.weak_roots)
    return more_roots or not set(candidate.valid_chains).issuperset(base.valid_chains)


def rollback_target(base: Inspection, checkpoints: Sequence[Checkpoint]) -> int:
    """The step with the fewest weak roots, the latest of equals; the base unless it has fewer."""
    better = [
        checkpoint
        for checkpoint in checkpoints
        if not is_degrading(checkpoint.inspection, base)
        and len(checkpoint.inspection.weak_roots) < len(base.weak_roots)
    ]
    best = min(better, key=lambda c: (len(c.inspection.weak_roots), -c.step), default=None)
    return best.step if best else 0
