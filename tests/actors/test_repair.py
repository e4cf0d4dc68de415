import pytest
from msgspec.structs import replace

from evigraph.testing import ISSUE_TYPES, branch, check, plant
from evigraph_actors.dispatch import run_role
from evigraph_events import catalogue as c
from evigraph_events.effects import CellsRequested, Failed, ModelCallRequested, Prompt
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.inspection import Issue, RepairGroup, select_repair_group
from evigraph_events.graph.nodes import Claim, Edge, Hypothesis
from evigraph_events.task import Budget
from tests.support import scripted
from tests.support.simulations import bodies, building, cell, own_code, run_bare_goal


def objecting(**objections):
    return lambda prompt: scripted.opinions(prompt, **objections)


def planted(kind, hypothesis="H1"):
    return lambda graph: plant(graph, kind, hypothesis)[0]


def repairing(node, change):
    """The real roles, with `change` made to each repair of one node."""

    def dispatch(turn):
        *others, last = run_role(turn)
        is_it = isinstance(last, c.NodeRepaired) and last.node.id == node
        return [*others, change(last) if is_it else last]

    return dispatch


def inspector_prompts(run):
    calls = [call for call in bodies(run, ModelCallRequested) if call.role == "inspector"]
    return [run.blobs.value(call.prompt, Prompt).user for call in calls]


def test_a_hypothesis_misaligned_with_its_gap_is_regenerated_with_its_chain_in_order():
    run = run_bare_goal(Opinions=[objecting(H1="It is about something else than the gap.")])
    first, graph = bodies(run, c.GraphBuilt)[0].graph, run.state.research.graph
    (group,) = bodies(run, c.GraphInspected)[0].inspection.weak_roots
    assert (group.root, group.issue.kind) == ("H1", "GAP_MISALIGNMENT")
    assert group.subordinates == ("E1",)
    assert [e.node.id for e in bodies(run, c.NodeRepaired)] == ["H1", "E1"]
    assert graph.by_id["H1"].prediction == scripted.REPAIRED["prediction"]
    assert graph.of(Hypothesis)[1:] == first.of(Hypothesis)[1:]
    assert run.state.status == "ready"
    assert len([r for r in bodies(run, CellsRequested) if r.stage == "full"]) == 1
    check(run.events)


def test_a_model_is_not_asked_again_about_what_has_not_changed():
    run = run_bare_goal(Opinions=[objecting(H1="It is about something else than the gap.")])
    asked = [[o["node"] for o in scripted.opinions(p)["opinions"]] for p in inspector_prompts(run)]
    assert asked == [["G1", "H1", "E1", "H2", "E2", "H3", "E3"], ["H1", "E1"]]


@pytest.mark.parametrize("kind", ISSUE_TYPES)
def test_each_issue_type_is_found_at_its_root_and_mended_without_a_model(kind):
    clean = own_code().run(cell).state.research.graph
    run = own_code().run(cell, dispatch=building(planted(kind)))
    (group,) = bodies(run, c.GraphInspected)[0].inspection.weak_roots
    assert (group.root, group.issue.kind) == (plant(clean, kind, "H1")[1], kind)
    assert run.state.research.graph.by_id == clean.by_id
    assert run.state.status == "ready"


def test_only_the_earliest_of_two_faults_on_a_chain_is_a_root():
    def both(graph):
        return planted("EXECUTION_FAILURE")(planted("UNSUPPORTED_CLAIM")(graph))

    run = own_code().run(cell, dispatch=building(both))
    (group,) = bodies(run, c.GraphInspected)[0].inspection.weak_roots
    assert (group.root, group.subordinates) == ("E1", ("F1", "C1"))


def test_a_model_cannot_clear_what_code_found():
    run = run_bare_goal(dispatch=building(planted("DATA_INCONSISTENCY")))
    assert bodies(run, c.GraphInspected)[1].inspection.status == "REPAIRABLE"


def test_groups_are_taken_blocking_first_then_by_depth_then_by_id():
    def group(node, depth, blocking):
        return RepairGroup(Issue(node, "MISSING_DEPENDENCY", ""), depth, (), blocking, True)

    groups = [
        group("H1", 2, False),
        group("C1", 5, True),
        group("E3", 3, True),
        group("E2", 3, True),
    ]
    assert select_repair_group(groups).root == "E2"


def test_a_blocked_repair_keeps_the_best_intermediate_checkpoint():
    def weak(graph):
        return planted("GAP_MISALIGNMENT")(branch(graph, "H1"))

    dispatch = building(weak, repairing("F1b", lambda _: c.RoleBlocked("no")))
    run = own_code().run(cell, dispatch=dispatch)
    assert [e.node.id for e in bodies(run, c.NodeRepaired)] == ["H1", "E1", "F1", "C1", "E1b"]
    assert bodies(run, c.GraphRolledBack) == [c.GraphRolledBack(4, "no")]
    assert "E1b" not in run.state.research.graph.by_id
    assert run.state.status == "ready"
    check(run.events)


def test_a_degrading_repair_is_rolled_back_to_the_exact_base():
    def dispatch(turn):
        *others, last = run_role(turn)
        if isinstance(last, c.NodeRepaired) and isinstance(last.node, Claim):
            last = replace(last, node=replace(last.node, scope="everywhere"))
        return [*others, last]

    def weak(graph):
        return planted("GAP_MISALIGNMENT")(branch(graph, "H1"))

    run = own_code().run(cell, dispatch=building(weak, dispatch))
    assert [rollback.step for rollback in bodies(run, c.GraphRolledBack)] == [0, 0]
    assert run.state.research.graph == bodies(run, c.GraphBuilt)[0].graph
    assert "no progress" in run.state.reason
    assert not run.state.research.papers


def test_a_write_outside_the_plan_is_rolled_back():
    def stray(honest):
        return replace(honest, node=replace(honest.node, id="C2"))

    run = own_code().run(
        cell, dispatch=building(planted("UNSUPPORTED_CLAIM"), repairing("C1", stray))
    )
    assert "outside its plan" in bodies(run, c.GraphRolledBack)[0].reason
    assert run.state.research.graph == bodies(run, c.GraphBuilt)[0].graph


def test_a_gap_that_a_model_rejects_is_made_again_with_a_new_graph():
    def other_gap(prompt):
        return {**scripted.gap(prompt), "description": "How the two estimators compare is open."}

    run = run_bare_goal(Opinions=[objecting(G1="It is outside the goal.")], GapProposal=other_gap)
    assert bodies(run, c.GraphInspected)[0].inspection.status == "REINITIALIZE"
    assert run.state.research.graph.by_id["G1"].description.startswith("How the two")
    assert not bodies(run, c.PlanRequested)
    assert run.state.status == "ready"


@pytest.mark.parametrize(
    "spoil",
    [
        lambda g: Graph(g.nodes, (*g.edges, Edge("C1", "supports", "H1"))),
        lambda g: Graph(g.nodes, (*g.edges, Edge("F1", "supports", "nowhere"))),
        lambda g: Graph((*g.nodes, replace(g.nodes[-1], scope="twin")), g.edges),
        lambda g: g.without(["H1", "E1", "F1", "C1"]),
        lambda g: g.without(node.id for node in g.subordinates("G1")),
        lambda g: Graph(),
    ],
)
def test_a_malformed_or_vacuous_graph_is_never_ready(spoil):
    run = own_code().run(cell, dispatch=building(spoil))
    statuses = [found.inspection.status for found in bodies(run, c.GraphInspected)]
    assert statuses == ["REINITIALIZE", "READY"]


def test_a_budget_spent_in_mid_repair_leaves_the_base_and_can_be_raised():
    replies = {"Opinions": [objecting(H1="It is about something else.")]}
    whole = run_bare_goal(**replies)
    calls = [call.role for call in bodies(whole, ModelCallRequested)].index("repairer") + 1
    run = run_bare_goal(budget={"model_calls": calls}, **replies)
    assert (run.state.status, len(run.state.research.repair.writes)) == ("incomplete", 2)
    assert "model_calls" in run.state.reason
    assert run.state.research.graph == bodies(run, c.GraphBuilt)[0].graph
    run.append(c.RunResumed(whole.state.settings))
    assert run.run(cell, scripted.simulated()).state.state_hash == whole.state.state_hash


def test_no_repair_starts_past_the_cap():
    run = own_code(budget=Budget(repairs=0)).run(
        cell, dispatch=building(planted("UNSUPPORTED_CLAIM"))
    )
    assert "budget of 0 repairs" in run.state.reason
    assert not bodies(run, c.PlanRequested)


def test_code_that_fails_at_full_scale_is_repaired_once_for_all_its_experiments():
    failures = iter([Failed("IndexError: at the fourth seed")])

    def flaky(condition, seed):
        return (seed == 3 and next(failures, None)) or cell(condition, seed)

    run = run_bare_goal(flaky, ProgramStep=[None, scripted.program(scripted.CODE + "# mended\n")])
    research = run.state.research
    assert [trace.issue.kind for trace in research.repairs] == ["EXECUTION_FAILURE"] * 3
    assert [execution.id for execution in research.evidence] == ["X2"]
    assert len(research.executions) == 2
    assert run.state.status == "ready"


def test_an_optional_hypothesis_that_cannot_be_repaired_is_dropped_on_the_record():
    run = run_bare_goal(Opinions=objecting(H2="It is beside the point."))
    assert [h.id for h in run.state.research.graph.of(Hypothesis)] == ["H1", "H3"]
    assert run.state.research.repairs[-1].outcome == "dropped"
    assert run.state.status == "ready"


def test_the_goals_own_hypothesis_is_never_dropped():
    run = run_bare_goal(Opinions=objecting(H1="It is beside the point."))
    assert run.state.status == "incomplete"
    assert "no progress" in run.state.reason
