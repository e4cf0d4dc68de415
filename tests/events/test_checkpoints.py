from hypothesis import given
from hypothesis import strategies as st

from evigraph_events.graph.inspection import (
    Checkpoint,
    Inspection,
    Issue,
    RepairGroup,
    is_degrading,
    rollback_target,
)

ROOT = RepairGroup(Issue("H1", "GAP_MISALIGNMENT", ""), 2, (), True, True)


def inspection(roots, chains):
    return Inspection("REPAIRABLE", (ROOT,) * roots, tuple(sorted(chains)))


inspections = st.builds(inspection, st.integers(0, 3), st.sets(st.sampled_from("abc")))


def test_a_repair_degrades_by_more_roots_or_by_a_lost_chain():
    base = inspection(2, "a")
    assert not is_degrading(inspection(2, "ab"), base)
    assert is_degrading(inspection(3, "ab"), base)
    assert is_degrading(inspection(0, "bc"), base)


def test_a_tie_goes_to_the_latest_checkpoint_and_no_gain_to_the_base():
    steps = [Checkpoint(n, inspection(roots, "a")) for n, roots in enumerate([1, 2, 1, 2], 1)]
    assert rollback_target(inspection(2, "a"), steps) == 3
    assert rollback_target(inspection(1, "a"), steps) == 0


@given(inspections, st.lists(inspections, max_size=6))
def test_the_rollback_target_is_the_one_that_brute_force_finds(base, later):
    versions = [base, *later]
    admissible = [
        n for n, v in enumerate(versions) if set(base.valid_chains) <= set(v.valid_chains)
    ]
    fewest = min(len(versions[n].weak_roots) for n in admissible)
    best = [n for n in admissible if len(versions[n].weak_roots) == fewest]
    checkpoints = [Checkpoint(n, version) for n, version in enumerate(later, 1)]
    assert rollback_target(base, checkpoints) == (0 if 0 in best else best[-1])
