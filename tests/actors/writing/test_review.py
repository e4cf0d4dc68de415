"""What the review of a draft lets through, and what it never does."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evigraph_paper.draft import Draft, Passage, parse_markup
from evigraph_paper.review import code_issues
from evigraph_paper.sources import Sources
from tests.support import scripted, scripted_paper
from tests.support.papers import FACTORS, MEANS, WORKS, failing, finished, mean

CODE = "NEIGHBOURS = 15\ndef run(method, dataset, seed): return fit(test_size=0.25, k=seed-7)\n"


def reviewed(text, prompts=None, study=(), **entry):
    """The diagnoses in the first review of a draft with this sentence, bound as `entry`."""

    def bind(prompt):
        if prompts is not None:
            prompts.append(prompt)
        return scripted_paper.bindings(prompt, {"Here": entry})

    answer = scripted.bent(
        Prose=lambda prompt: scripted_paper.prose(prompt, discussion=[f"Here {text}"]),
        SentenceBindings=bind,
    )
    research = finished(answer=answer, code=CODE, **dict(study)).state.research
    reviews = research.manuscript.reviews
    return [issue.diagnosis for issue in reviews[0]] if reviews else [research.blocked]


def filled(expression, form=""):
    return "{{" + expression + form + "}}"


def number(expression, **more):
    return {"numbers": [{"id": "n1", "expression": expression, **more}]}


def claim(expression, strength="observation", **more):
    return {"claims": [{"expression": expression, "strength": strength, **more}]}


def setting(source, expression):
    return {"settings": [{"id": "n1", "source": source, "expression": expression}]}


RAW, STANDARD = mean("raw", "wine"), mean("standard", "wine")
OPEN = f"{mean('raw', 'digits')} != {mean('standard', 'digits')}"
POOLED = 'mean(accuracy, method="robust") > mean(accuracy, method="raw")'


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        (f"raw has {filled(RAW, ' | interval')}.", number(RAW)),
        (f"raw has {filled(RAW, ' | percent')}.", number(f"100 * {RAW}")),
        ("scaling wins.", claim(f"{STANDARD} > {RAW}", "fact")),
        ("the gain passes 20 points.", number(f"100 * ({STANDARD} - {RAW})", relation="above")),
        ("they are alike on digits.", claim(OPEN, "unproven")),
        ("robust is ahead on average.", claim(POOLED, pooling="averaged")),
        ("we take 15 neighbours, NDCG@10 and a half-width.", setting("NEIGHBOURS = 15", "15")),
        ("we train on 75% of the rows.", setting("test_size=0.25", "100 * (1 - 0.25)")),
        ("we shift by 7.", setting("k=seed-7", "7")),
        ("there are 5 seeds.", number(RAW.replace("mean", "size"))),
        ("H2 fails.", {"verdicts": [{"hypothesis": "H2", "verdicts": ["unsupported"]}]}),
        ("it dates from 1967.", {"other_numbers": ["n1"]}),
    ],
)
def test_true_prose_passes(text, entry):
    assert reviewed(text, **entry) == []


@pytest.mark.parametrize(
    ("text", "entry", "told"),
    [
        (f"standard has {filled(RAW)}.", number(STANDARD), "as it is worded"),
        (f"raw has {filled(RAW)}%.", number(f"100 * {RAW}"), "off by a unit of 100"),
        ("raw has 0.7.", number(RAW), "typed in"),
        ("raw has `0.7`.", number(RAW), "typed in"),
        ("raw wins.", claim(f"{RAW} > {STANDARD}"), "is false"),
        ("they differ on digits.", claim(OPEN, "fact"), "within noise"),
        ("they are alike on wine.", claim(f"{RAW} != {STANDARD}", "unproven"), "settled"),
        ("robust is ahead.", claim(POOLED), 'reversed beyond noise at dataset="digits"'),
        ("robust is better.", claim(POOLED, "fact", pooling="averaged"), "reversed"),
        ("we take 25 neighbours.", setting("NEIGHBOURS = 15", "15"), "15, not 25"),
        ("we take 25 neighbours.", setting("NEIGHBOURS = 25", "25"), "does not have the words"),
        ("we take 25 neighbours.", setting("NEIGHBOURS = 15", "25"), "uses no number of"),
        ("it gains 0.3.", number("0.3"), "reads no result"),
        ("it gains 0.3.", {"claims": []}, "no answer for n1"),
        ("H3 holds.", {"verdicts": [{"hypothesis": "H3", "verdicts": ["supported"]}]}, "inconcl"),
        ("an SVM does well.", {"absent": "no SVM ran"}, "no SVM ran"),
        ("the curve is smooth.", {"unchecked": "it rests on a figure"}, "cannot be checked"),
        ("t(4) = 1.2, p = 0.001.", {"other_numbers": ["n1", "n2", "n3"]}, "gives p = 0.3"),
    ],
)
def test_a_false_or_uncheckable_sentence_is_refused(text, entry, told):
    assert [x for x in reviewed(text, **entry) if told in x]


def test_a_gap_on_shared_seeds_passes_as_code_filled_it_in():
    def cell(condition, seed):
        is_odd = (condition["method"], seed) == ("raw", 1)
        return {"accuracy": 0.5, "log_loss": 1.0} if is_odd else failing(condition, seed)

    gap = f"{mean('raw', 'digits')} - {mean('robust', 'digits')}"
    study = {"cell": cell, "design": {"on_failure": "exclude"}}
    assert reviewed(f"the gap is {filled(gap)}.", study=study, **number(gap)) == []


def test_the_binder_sees_no_result_and_no_verdict():
    prompts = []
    reviewed(f"raw has {filled(RAW, ' | interval')}.", prompts, **number(RAW))
    shown = prompts[0].partition("## The tables")[2]
    assert "raw has ⟦n1 #.###⟧." in shown
    assert set(re.findall(r"\d\.\d+", shown)) == {"0.05", "0.25"}
    assert not re.search("supported|contradicted|inconclusive", shown)


@given(st.permutations(FACTORS["method"]), st.sampled_from(FACTORS["dataset"]))
@settings(max_examples=12)
def test_of_a_comparison_and_its_reverse_only_the_true_one_passes(methods, dataset):
    a, b, _ = methods
    found = reviewed("it leads.", **claim(f"{mean(a, dataset)} > {mean(b, dataset)}"))
    if abs(MEANS[a, dataset] - MEANS[b, dataset]) > 0.02:
        assert bool(found) == (MEANS[a, dataset] < MEANS[b, dataset])
    assert bool(found) != bool(
        reviewed("it lags.", **claim(f"{mean(a, dataset)} < {mean(b, dataset)}"))
    )


@pytest.fixture(scope="module")
def issues():
    """What code alone finds in a sound draft with one more paragraph."""
    run = finished(answer=scripted.reply, bibliography=WORKS, code=CODE)
    sources = Sources(run.state.research, run.blobs)
    sound = run.blobs.value(run.state.research.papers[-1], Draft)

    def check(text, section="discussion", hypothesis=""):
        added = Passage(section, parse_markup(text), hypothesis)
        return code_issues(Draft("model", (*sound.passages, added)), sources)

    return check


@pytest.mark.parametrize(
    ("text", "criterion", "told"),
    [
        ("It is known [@smith2020].", "CITATION_CONSISTENCY", "smith2020"),
        ("It is {{mean(acuracy)}}.", "GRAPH_FAITHFULNESS", "acuracy"),
        ("It is {{0.97}}.", "GRAPH_FAITHFULNESS", "typed-in"),
        ("It is {{mean(accuracy) * 0 + 0.97}}.", "GRAPH_FAITHFULNESS", "constant"),
        ("It is {{mean(accuracy) > 0}}.", "GRAPH_FAITHFULNESS", "true or false"),
        ("{{claim C9}}", "GRAPH_FAITHFULNESS", "C9"),
        ("The main reason for this is that", "STRUCTURAL_INTEGRITY", "cut off"),
        ("It is {{mean(accuracy) at best.", "STRUCTURAL_INTEGRITY", "markup"),
    ],
)
def test_a_fault_of_form_needs_no_model(issues, text, criterion, told):
    assert [i for i in issues(text) if i.criterion == criterion and told in i.diagnosis]


def test_a_finding_needs_a_hypothesis_with_a_verdict(issues):
    (issue,) = issues("It holds.", "finding", "H9")
    assert "H9" in issue.diagnosis
