"""False and true sentences, in a draft and in an audit.

    python bench/sentences.py STUDIES WORK [--model NAME]

Each folder of STUDIES has results.csv and study.json. With the default model, `external`, it prints
the folders that await answers; answer them, each in a fresh context, and run it again.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import evigraph
from evigraph_paper.draft import Draft
from evigraph_paper.draft_statements import list_passage
from evigraph_paper.sources import Sources

NEUTRAL = "The verdict is given above."


def audited(folder, study, work, model):
    """Each sentence's outcome. It stands alone, on a line of its own."""
    paper = work / f"{model.replace('/', '-')}.md"
    texts = [sentence["text"] for sentence in study["sentences"]]
    paper.write_text("\n\n".join([f"# {study['goal']}", *texts]) + "\n")
    report = evigraph.audit(paper, folder / "results.csv", model=model, offline=True)
    if report.pending:
        print("waiting:", report.requests)
        return None
    lists = {"found": report.findings, "unchecked": report.unverifiable, "matched": report.matched}
    return [
        next((name for name in lists if line in {x.line for x in lists[name]}), "silent")
        for line in range(3, 2 * len(texts) + 3, 2)
    ]


def written(question, study):
    """The writer hands in the sentences. The reading model says nothing, so only bindings count."""
    results = "The verdict {{verdict H1}} rests on {{ref values}}."
    shown = [{"expression": next(iter(study["metrics"]))}]
    figure = {"id": "values", "kind": "points", "y": shown, "x": next(iter(study["factors"]))}
    return {
        "Skeleton": {"figures": [figure]},
        "Review": {"issues": []},
        "Prose": {
            "title": "A study",
            "abstract": "We test one hypothesis.",
            "introduction": ["We test one hypothesis."],
            "method": [],
            "experiments": [{"experiment": "main", "paragraphs": [results]}],
            "captions": [{"id": "values", "text": "This is what was measured."}],
            "discussion": [sentence["draft"] for sentence in study["sentences"]],
            "limitations": [],
            "next_steps": [],
            "conclusion": NEUTRAL,
        },
    }.get(question.schema["title"])


def drafted(folder, study, work, model):
    """Whether the first review refuses each sentence."""
    out = work / "run"
    if not out.exists():
        task = {key: study[key] for key in ("goal", "factors", "metrics")}
        (work / "methods.md").write_text(study["methods"])
        task |= {"results": str(folder.resolve() / "results.csv")}
        task |= {"methods": "methods.md", "hypotheses": [study["hypothesis"]]}
        task |= {"models": {"writer": "external", "reviewer": model}}
        (work / "task.yaml").write_text(json.dumps(task))
        evigraph.run(work / "task.yaml", out=out, model="none", ray="off", offline=True)
    while not (run := evigraph.open(out)).state.research.manuscript.reviews:
        if run.status != "waiting":
            raise SystemExit(f"{out}: {run.reason}")
        questions = {question.id: written(question, study) for question in evigraph.pending(out)}
        if questions and not any(questions.values()):
            print("waiting:", out)
            return None
        for id, reply in questions.items():
            if reply:
                evigraph.answer(out, id, reply)
        evigraph.resume(out)
    research = run.state.research
    spans = {issue.span for issue in research.manuscript.reviews[0]}
    draft = run.blobs.value(research.manuscript.drafts[0], Draft)
    listed = (list_passage(x, Sources(research, run.blobs)) for x in draft.section("discussion"))
    return ["refused" if spans & {x.text for x in each.statements} else "passed" for each in listed]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--model", default="external")
    arguments = parser.parse_args()
    counts = {name: Counter() for name in ("no model", "audit", "draft")}
    for folder in sorted(path.parent for path in arguments.studies.glob("*/study.json")):
        study, work = json.loads((folder / "study.json").read_text()), arguments.work / folder.name
        work.mkdir(parents=True, exist_ok=True)
        outcomes = {
            "no model": audited(folder, study, work, "none"),
            "audit": audited(folder, study, work, arguments.model),
            "draft": drafted(folder, study, work, arguments.model),
        }
        for name, each in outcomes.items():
            for sentence, outcome in zip(study["sentences"], each or (), strict=False):
                counts[name]["true" if sentence["true"] else "false", outcome] += 1
                if name != "no model" and (outcome in ("found", "refused")) == sentence["true"]:
                    print(f"{name}, {sentence['true']}, {outcome}: {sentence['text']}")
    for name, count in counts.items():
        print(f"{name}: " + ", ".join(f"{n} {' '.join(key)}" for key, n in sorted(count.items())))


if __name__ == "__main__":
    main()
