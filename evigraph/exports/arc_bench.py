"""The ARC-Bench submission: the paper, its claims, the results, and code that runs by itself."""

from evigraph.exports.figures import drawing_code, figure_files
from evigraph.exports.portable import portable_study
from evigraph.exports.readable_json import readable_json
from evigraph.exports.readmes import with_instructions
from evigraph.exports.standalone.metrics import as_json, metrics_document
from evigraph.runs.derived_files import CURVES, RESULTS, derived_files
from evigraph_events.blobs import Blobs
from evigraph_events.state import State
from evigraph_paper.document import Trace
from evigraph_paper.release import released_document
from evigraph_paper.renderers.markdown import to_markdown
from evigraph_paper.sources import Chain, Sources
from evigraph_paper.wording.names import VERDICTS


def submission(state: State, blobs: Blobs) -> tuple[dict[str, bytes], list[str]]:
    """The files, and which of them are executable."""
    sources = Sources(state.research, blobs)
    released = {name: blobs.get(blob) for name, blob in (state.files or {}).items()}
    renamed = {"paper.md": "README.md", **{name: f"results/{name}" for name in (RESULTS, CURVES)}}
    document = released_document(state, blobs)
    drawing = drawing_code(document.figures)
    code = portable_study(sources.executions, drawing, state.research, blobs)
    markdown, traces = to_markdown(document)
    files = {
        **{
            renamed.get(n, n): data for n, data in (released or derived_files(state, blobs)).items()
        },
        **dict(figure_files(document.figures)),
        "claims.json": as_json({"claims": [_claim(chain) for chain in sources.chains]}),
        "results/metrics.json": as_json(metrics_document(code.recorded)),
        "results/numbers.json": readable_json(_numbers(traces)),
        **{f"code/{name}": data for name, data in code.files.items()},
    }
    runs = any(plan.program for plan, _ in code.recorded)
    paper = files["README.md"]
    is_older = paper != markdown.encode()
    files["README.md"] = with_instructions(paper, runs=runs, draws=bool(drawing), is_older=is_older)
    return (
        {f"submission/{name}": data for name, data in files.items()},
        [f"submission/code/{name}" for name in code.executables],
    )


def _numbers(traces: list[Trace]) -> list[dict[str, object]]:
    """Each estimate and interval of the paper once, unrounded and in its order."""
    found = ((x.kind, x.expression, x.execution, x.value) for x in traces)
    return [
        {"expression": expression, "execution": execution, kind: value}
        for kind, expression, execution, value in dict.fromkeys(found)
        if kind in ("value", "interval") and expression
    ]


def _claim(chain: Chain) -> dict[str, object]:
    """The verdict is on `statement`. `finding` is what the paper retains."""
    hypothesis, judgement = chain.hypothesis, chain.finding.judgement
    return {
        "id": hypothesis.id,
        "statement": chain.statement,
        "as_worded_in_the_task": hypothesis.statement.strip() if chain.is_unread else None,
        "verdict": judgement.verdict,
        "verdict_in_words": VERDICTS[judgement.verdict],
        "finding": chain.claim.statement,
        "prediction": hypothesis.prediction.strip(),
        "interpretation": hypothesis.interpretation or None,
        "holds_on_point_estimates": judgement.holds,
        "exploratory": hypothesis.exploratory,
        "execution": chain.finding.execution,
        "comparisons": [
            {
                "comparison": f"{c.left} {c.operator} {c.right}",
                "left": c.left_value,
                "right": c.right_value,
                "difference_bounds": [c.low, c.high],
                "alpha_of_each_bound": c.alpha,
                "verdict": c.verdict,
            }
            for c in judgement.comparisons
        ],
    }
