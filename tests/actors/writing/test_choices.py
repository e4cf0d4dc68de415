"""What the writer sees, and what becomes of the names, figures and tables that it chooses."""

import re

from evigraph_events.catalogue import FeedbackGiven
from evigraph_paper.release import paper_markdown, released_document
from tests.support import scripted, scripted_paper
from tests.support.exhibits import KINDS, cell, study

AT = [{"factor": "dataset", "levels": ["wine"]}]
ERROR = [{"expression": "test_error"}]
LINES = {"id": "sweep", "kind": "lines", "y": ERROR, "x": "n_train", "by": ["method"], "where": AT}
GAPS = LINES | {
    "id": "gaps",
    "kind": "differences",
    "against": [{"factor": "method", "levels": ["plain_fit"]}],
}
TABLE = {"id": "means", "values": ERROR, "rows": ["n_train"], "columns": ["method"], "where": AT}
NAMES = [{"key": "ridge_fit", "name": "ridge"}, {"key": "n_train", "name": "training points"}]
PLAN = {"names": NAMES, "figures": [LINES, GAPS], "tables": [TABLE]}


def written(plan=PLAN, design=None, **changes):
    prompts, answer = {}, scripted.bent(Skeleton=lambda _: plan, **changes)

    def model(title, prompt):
        prompts.setdefault(title, prompt)
        return answer(title, prompt)

    return study(answer=model, design=design), prompts


def prose(**fields):
    return lambda prompt: scripted_paper.prose(prompt, **fields)


def first_issues(run):
    return [issue.diagnosis for issue in run.state.research.manuscript.reviews[0]]


def test_the_writer_sees_every_condition_with_its_spread_its_label_and_its_curve():
    _, prompts = written()
    rows = re.findall(r'^\["\w+","\w+",\d+\] .*', prompts["Skeleton"], re.M)
    assert len(rows) == 60
    assert re.match(r'\S+ 0\.3\d+±0\.0\d+ .* \{"deep": 4, "shallow": 1\} 3\.22,1\.16,', rows[0])
    assert (
        "mean test error on moons: ridge fit against plain fit: difference −" in prompts["Skeleton"]
    )


def test_a_query_is_answered_and_not_printed():
    query = {"id": "q", "values": [{"expression": "median(fit_time)"}], "rows": ["method"]}
    run, prompts = written(PLAN | {"queries": [query]})
    assert '"ridge | 202"' in prompts["Prose"].partition("Your queries:")[2]
    assert "Median fit time" not in paper_markdown(run.state, run.blobs)


def test_exhibits_are_numbered_as_the_prose_meets_them_and_use_the_writers_names():
    paragraphs = ["First {{ref gaps}} {{verdict H1}}.", "Then {{ref means}} and {{ref sweep}}."]
    run, _ = written(Prose=prose(experiments=[{"experiment": "main", "paragraphs": paragraphs}]))
    main, _, appendix = paper_markdown(run.state, run.blobs).partition("## Appendix")
    starts = [
        "First Figure 1 (H1: supported).",
        "Figure 1: This is what we measured. Difference in test error from plain fit, against",
        "Then Table 1 and Figure 2.",
        "| Training points | Plain fit | Ridge | Early stop |",
        "Figure 2: This is what we measured. Test error against training points",
    ]
    assert sorted(starts, key=main.index) == starts
    assert "_" not in main and "Ridge has the lower error." not in main
    assert "> Ridge has the lower error." in appendix and "**Ridge** (`ridge_fit`)" in appendix


def test_the_tasks_figure_is_drawn_whatever_the_writer_chooses():
    run, _ = written(design={"figures": (KINDS["heatmap"],)})
    styles = [each.plot.style for each in released_document(run.state, run.blobs).figures]
    assert styles == ["heatmap", "lines", "lines"]


def test_a_false_caption_is_refused_like_any_sentence():
    claim = 'mean(test_error, method="plain_fit") < mean(test_error, method="ridge_fit")'
    entry = {"claims": [{"expression": claim, "strength": "observation"}]}
    captions = [{"id": id, "text": "Plain fit wins."} for id in ("sweep", "gaps", "means")]
    run, _ = written(
        Prose=prose(captions=captions),
        SentenceBindings=lambda prompt: scripted_paper.bindings(prompt, {"Plain fit wins": entry}),
    )
    assert "this is false" in first_issues(run)[0]
    assert "Plain fit wins" not in paper_markdown(run.state, run.blobs)


def test_a_sentence_on_a_curve_is_checked_against_it():
    early, late = (f'mean(train_loss, method="ridge_fit", epoch={x})' for x in (1, 80))

    def issues(sign):
        entry = {
            "claims": [{"table": "T2", "expression": f"{early} {sign} {late}", "strength": "fact"}]
        }
        run, _ = written(
            Prose=prose(discussion=["The loss falls, to {{" + late + "}}."]),
            SentenceBindings=lambda prompt: scripted_paper.bindings(
                prompt,
                {
                    "loss falls": entry
                    | {"numbers": [{"id": "n1", "table": "T2", "expression": late}]}
                },
            ),
        )
        return first_issues(run), paper_markdown(run.state, run.blobs)

    found, text = issues(">")
    assert not found and "The loss falls, to 0.528." in text
    assert "this is false" in issues("<")[0][0]


def test_an_id_in_the_abstract_and_a_figure_that_nothing_points_to_are_sent_back():
    paragraphs = ["See {{ref sweep}} and {{ref means}} {{verdict H1}}."]
    experiments = [{"experiment": "main", "paragraphs": paragraphs}]
    _, prompts = written(Prose=prose(abstract="We try `ridge_fit`.", experiments=experiments))
    assert '"ridge_fit": "say this in words' in prompts["Revision"]
    assert "no paragraph has {{ref gaps}}" in prompts["Revision"]


def test_feedback_can_change_a_figure_and_a_name():
    run, _ = written()
    change = {
        "figures": [LINES | {"log": ["y"]}],
        "names": [{"key": "ridge_fit", "name": "Tikhonov"}],
    }
    run.append(FeedbackGiven("Use a log axis."))
    run.run(cell, scripted.simulated(scripted.bent(Revision=lambda _: change)))
    plot = released_document(run.state, run.blobs).figures[0].plot
    assert plot.panels[0].y.log and plot.palette[1] == "Tikhonov"
