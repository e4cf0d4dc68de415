"""The writer and the reviewer, in whole runs."""

import pytest

from evigraph_actors.writing.brief import brief
from evigraph_events.catalogue import FeedbackGiven
from evigraph_events.errors import InputError
from evigraph_events.task import Budget, Settings
from evigraph_paper.release import paper_markdown, provenance
from evigraph_paper.sources import Sources
from tests.support import scripted, scripted_paper
from tests.support.papers import WORKS, finished, mean, scaling

DISCUSSION = "The cause was not tested"
BIND = "SentenceBindings"


def recording(answer, asked):
    def model(title, prompt):
        asked.append((title, prompt))
        return answer(title, prompt)

    return model


def written(**changes):
    asked = []
    run = finished(answer=recording(scripted.bent(**changes), asked), bibliography=WORKS)
    return run, [title for title, _ in asked], dict(asked)


def with_prose(**fields):
    return lambda prompt: scripted_paper.prose(prompt, **fields)


def objection(span):
    return {"issues": [{"criterion": "GRAPH_FAITHFULNESS", "span": span, "diagnosis": "Too bold."}]}


def test_a_sound_paper_takes_four_short_calls():
    run, titles, _ = written()
    assert titles == ["Skeleton", "Prose", BIND, "Review"]
    assert run.state.spent.prompt_tokens < 9000
    text = paper_markdown(run.state, run.blobs)
    assert "across six conditions" in text
    assert "- [@cover1967] T. Cover, P. Hart. Nearest neighbor pattern classification." in text


def test_a_long_background_with_no_spaces_is_cut_and_not_lost():
    sources = Sources((run := finished(background="近邻" * 2000)).state.research, run.blobs)
    assert 1400 < brief(sources, keys=()).count("近邻") <= 1500


def test_the_model_is_named_in_the_paper_and_not_in_the_draft():
    run, _, _ = written()
    assert "prose by openai/scripted" in paper_markdown(run.state, run.blobs)
    assert b"scripted" not in run.blobs.get(run.state.research.papers[-1])


def meaning(words, expression, strength="observation"):
    claims = {"claims": [{"expression": expression, "strength": strength}]}
    return lambda prompt: scripted_paper.bindings(prompt, {words: claims})


RAW_WINS = meaning("Raw wins", f"{mean('raw', 'wine')} > {mean('standard', 'wine')}")


def test_a_false_sentence_is_revised_though_the_reading_model_has_no_objection():
    prose = with_prose(discussion=["Raw wins on wine."])
    run, titles, prompts = written(Prose=prose, SentenceBindings=RAW_WINS)
    assert titles == ["Skeleton", "Prose", BIND, "Review", "Revision", BIND, "Review"]
    assert "this is false" in prompts["Revision"]
    assert "Raw wins" not in paper_markdown(run.state, run.blobs)


def test_a_model_that_keeps_its_false_sentence_gets_no_paper_and_no_second_binding():
    edits = [{"edits": [{"paragraph": 1, "texts": [f"Title {name}"]}]} for name in "ABC"]
    run, _, _ = written(
        Prose=with_prose(abstract="Raw wins on wine."), Revision=edits, SentenceBindings=[RAW_WINS]
    )
    assert (run.state.status, run.state.research.papers) == ("incomplete", [])
    assert "this is false" in run.state.reason
    with pytest.raises(InputError, match="no current paper"):
        paper_markdown(run.state, run.blobs)


def test_a_draft_that_cannot_be_bound_is_not_released():
    run, _, _ = written(SentenceBindings=lambda _: {})
    assert (run.state.status, run.state.research.papers) == ("incomplete", [])
    assert "there is no answer for s" in run.state.reason


def test_the_writers_model_reviews_where_the_reviewer_has_none():
    settings = Settings("none", Budget(), {"writer": "external", "reviewer": "local/small"})
    assert settings.model_for("reviewer") == "external"


def test_a_released_sentence_leads_to_its_expression_and_cells():
    comparison = f"{mean('standard', 'wine')} > {mean('raw', 'wine')}"
    value = "{{" + mean("standard", "wine") + " | interval}}"
    run, _, _ = written(
        Prose=with_prose(discussion=[f"We looked. Scaling wins on wine, at {value}. It is so."]),
        SentenceBindings=lambda prompt: scripted_paper.bindings(
            prompt,
            {
                "Scaling wins": {
                    "claims": [{"expression": comparison, "strength": "fact"}],
                    "numbers": [{"id": "n1", "expression": mean("standard", "wine")}],
                }
            },
        ),
    )
    traces = [x for x in provenance(run.state, run.blobs) if x.kind == "sentence"]
    assert [x.text for x in traces] == ["Scaling wins on wine, at ", "."]
    assert (traces[0].expression, traces[0].value) == (comparison, "fact")
    assert [condition["method"] for condition in traces[0].conditions] == ["raw", "standard"]


def test_a_reply_that_lacks_a_section_is_asked_for_again():
    silent = {"experiment": "main", "paragraphs": ["See {{ref given-1}} {{verdict H1}}."]}
    run, titles, prompts = written(Prose=[with_prose(experiments=[silent])])
    assert titles == ["Skeleton", "Prose", "Prose", BIND, "Review"]
    assert "no paragraph on the results has {{verdict H2}}" in prompts["Prose"]
    assert run.state.status == "ready"


def test_a_plan_cannot_invent_a_work_a_level_or_a_metric():
    figure = {"id": "a", "kind": "points", "y": [{"expression": "recall"}], "x": "method"}
    names = [{"key": "scaled", "name": "z_score"}]
    _, _, prompts = written(
        Skeleton=[{"citations": ["nobody"], "figures": [figure], "names": names}]
    )
    for told in ('no work has the key "nobody"', 'a: no metric "recall"', '"scaled"', "underscore"):
        assert told in prompts["Skeleton"].partition("What was wrong")[2]


def test_an_objection_is_revised_and_only_the_change_is_read_again():
    run, titles, prompts = written(Review=[objection(DISCUSSION)])
    assert titles == ["Skeleton", "Prose", BIND, "Review", "Revision", BIND, "Review"]
    assert scripted_paper.REVISED in prompts["Review"]
    assert "by habit" not in prompts["Review"]
    assert [*scripted_paper.statements(prompts[BIND]).values()] == [scripted_paper.REVISED]
    assert DISCUSSION not in paper_markdown(run.state, run.blobs)


def test_an_objection_stands_until_its_paragraph_changes():
    elsewhere = {"edits": [{"paragraph": 1, "texts": ["Another title"]}]}
    _, _, prompts = written(Review=[objection(DISCUSSION)], Revision=[elsewhere])
    assert DISCUSSION in prompts["Review"]


def test_an_objection_needs_a_span_that_exists():
    run, titles, _ = written(Review=[objection("words that nobody wrote")])
    assert titles == ["Skeleton", "Prose", BIND, "Review", "Review"]
    assert run.state.research.manuscript.reviews == [()]


def test_no_draft_is_released_with_an_open_objection():
    def always(prompt):
        return objection(DISCUSSION if DISCUSSION in prompt else scripted_paper.REVISED)

    run, _, _ = written(Review=always)
    assert (run.state.status, run.state.research.papers) == ("incomplete", [])
    assert "Too bold" in run.state.reason


def test_feedback_on_wording_revises_the_released_draft():
    asked = []
    model = scripted.simulated(recording(scripted.reply, asked))
    run = finished(answer=scripted.reply)
    run.append(FeedbackGiven("Shorter, please."))
    run.run(scaling, model)
    assert [title for title, _ in asked] == ["Triage", "Revision", BIND, "Review"]
    assert '"Be brief."' in asked[1][1]
    assert len(run.state.research.papers) == 2
    assert scripted_paper.REVISED in paper_markdown(run.state, run.blobs)
