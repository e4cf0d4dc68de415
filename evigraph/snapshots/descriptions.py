"""Events in a few words, for the progress display and the log."""

from evigraph_events import catalogue as c
from evigraph_events import effects as e
from evigraph_events.graph.nodes import Claim, Experiment, Finding, Gap, Hypothesis, Node, Problem
from evigraph_events.research import Protocol
from evigraph_events.state import State
from evigraph_paper.wording.names import VERDICTS

_PHASES: dict[type, str] = {
    c.AnalysisRequested: "Analysing the goal",
    c.PreflightRequested: "Reading the code and the predictions",
    c.HypothesesRequested: "Forming hypotheses",
    c.GroupingRequested: "Grouping candidates",
    c.PilotsRequested: "Running pilots",
    c.SelectionRequested: "Selecting",
    c.EvaluationRequested: "Running at full scale",
    c.FollowUpRequested: "Planning what follows",
    c.LookRequested: "Running more seeds",
    c.GraphRequested: "Building the graph",
    c.InspectionRequested: "Inspecting the graph",
    c.PlanRequested: "Planning a repair",
    c.RepairRequested: "Repairing",
    c.TriageRequested: "Reading the feedback",
    c.DraftRequested: "Writing",
    c.ReviewRequested: "Reviewing",
    c.ObservationRequested: "Observing the repository",
    c.ReuseRequested: "Judging records",
    c.RoundRequested: "Planning a round",
    c.RoundExecutionRequested: "Running a round",
    c.ConfirmationRequested: "Choosing the best round",
    c.QualificationRequested: "Qualifying claims",
}


def phase(state: State) -> str:
    if state.open:
        return _PHASES[type(state.open.request)]
    papers, drafts = state.research.papers, state.research.manuscript.drafts
    is_released = bool(papers) and papers[-1:] == drafts[-1:]
    return "Deciding" if state.status == "running" and not is_released else "Writing out the files"


def narrate(body: c.Body) -> str:
    """What a milestone says. Empty for any other event."""
    match body:
        case c.TaskAnalyzed(problem=problem, literature=literature):
            lost = "".join(f"; {name} failed: {why}" for name, why in literature.lost.items())
            found = f"; {len(literature.references)} references" if literature.references else ""
            return f"Study: {problem.scope}{found}{lost}"
        case c.PreflightDone(objections) if objections:
            return f"A model objects to {', '.join(x.place for x in objections)}"
        case c.HypothesesRegistered(hypotheses=hypotheses):
            return f"Registered {', '.join(h.id for h in hypotheses)}"
        case c.ExperimentsRegistered(gap, protocols) | c.ExperimentsAdded(gap, protocols):
            return f"Registered for round {gap.round}: {', '.join(map(_protocol, protocols))}"
        case c.RoundsAdded(attempts):
            return f"Added as rounds: {', '.join(each.intervention for each in attempts)}"
        case c.StudyConcluded(reason):
            return f"No further round: {_first_line(reason)}"
        case c.PilotsRan(results=results) if results:
            return "Piloted " + ", ".join(
                f"{r.hypothesis} ({_pilot_word(r.judgement and r.judgement.holds, r.fault)})"
                for r in results
            )
        case c.HypothesesSelected(kept):
            return f"Going to full scale with {', '.join(kept)}"
        case c.StudyExecuted(execution) if execution.rests_on != (execution.id,):
            return f"Read {', '.join(execution.rests_on)} together ({execution.id})"
        case c.StudyExecuted(execution):
            fault = (
                f", not valid: {_first_line(execution.violations[0])}"
                if execution.violations
                else ""
            )
            return (
                f"Results of {len(execution.conditions)} conditions are in ({execution.id}){fault}"
            )
        case c.GraphInspected(inspection):
            roots = ", ".join(f"{g.root} {g.issue.kind}" for g in inspection.weak_roots[:5])
            return f"Graph is {inspection.status}{': ' if roots else ''}{roots}"
        case c.RepairPlanned(actions=actions):
            return f"Repairing {', '.join(action.node for action in actions)}"
        case c.RepairAccepted():
            return "Repair accepted"
        case c.GraphRolledBack(step, reason):
            target = f"checkpoint {step}" if step else "the base"
            return f"Rolled back to {target}: {_first_line(reason)}"
        case c.HypothesisDropped(hypothesis, issue):
            return f"Dropped {hypothesis}: {_first_line(issue.reason)}"
        case c.GraphDiscarded(reason) | c.EvidenceFoundInsufficient(reason):
            return _first_line(reason)
        case c.RecordsJudged(decisions) if decisions:
            return "Records: " + ", ".join(f"{r.record} {r.decision}" for r in decisions)
        case c.RoundRegistered(attempt):
            return f"Trying: {attempt.intervention}"
        case c.RoundExecuted(done) if done.failed:
            return f"Round {done.number} failed the {', '.join(done.failed)} gate"
        case c.RoundExecuted(done):
            return f"Round {done.number}: {done.score:.4g}, {done.outcome or 'the baseline'}"
        case c.DraftReviewed(issues):
            return f"Review found: {issues[0].diagnosis}" if issues else "Draft passed review"
    return ""


def describe(body: c.Body) -> str:
    """One line for any event."""
    match body:
        case c.RunStarted(task=task):
            return _first_line(task.goal)
        case c.RunEnded(status, reason) | c.RunPaused(status, reason):
            return f"{status}: {_first_line(reason)}"
        case c.FeedbackGiven(text) | c.RoleBlocked(text):
            return _first_line(text)
        case c.SeedsRaised(seeds):
            return f"{seeds} seeds for the open verdicts"
        case c.NodeRepaired(node):
            return node.id
        case c.FilesDerived(files):
            return ", ".join(files)
        case e.ModelCallRequested() | e.SearchRequested() | e.ApprovalRequested():
            return body.id
        case e.ModelAnswered():
            return (
                f"{body.effect}: {body.model}, {body.prompt_tokens}+{body.completion_tokens} tokens"
            )
        case e.CellsRequested():
            return f"{body.id}: {body.size} cells ({body.stage})"
        case e.CellFinished(outcome=e.Failed(error)):
            return f"cell {body.index} failed: {error.strip().rpartition(chr(10))[2]}"
        case e.CellFinished(outcome=e.Measured(rows)):
            values = rows[0] if len(rows) == 1 else f"{len(rows)} rows"
            return f"cell {body.index}{' (cached)' if body.cached else ''}: {values}"
    return narrate(body)


def _protocol(protocol: Protocol) -> str:
    ids = ", ".join(hypothesis.id for hypothesis in protocol.hypotheses)
    return f"{protocol.name} ({ids})" if ids else protocol.name


def _pilot_word(holds: object, fault: str) -> str:
    return "invalid" if fault else "held" if holds else "did not hold"


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]


def node_text(node: Node) -> str:
    match node:
        case Problem():
            return node.objective
        case Gap():
            return node.description
        case Hypothesis():
            return node.statement + (" (exploratory)" if node.exploratory else "")
        case Experiment():
            where = f"in execution {node.execution}" if node.execution else "yet to run"
            return f"{node.protocol}, {where}"
        case Finding():
            return f"{VERDICTS[node.judgement.verdict]}: {node.prediction}"
        case Claim():
            return node.statement
