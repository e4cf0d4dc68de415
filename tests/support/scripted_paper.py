"""Good replies to the writer's and the reviewer's prompts, for any study."""

import json
import re

_STRING = r'"(?:[^"\\]|\\.)*"'


def _listed(prompt):
    """The hypotheses, claims and citable keys that the prompt lists."""
    patterns = (rf"^- ({_STRING}) is ", rf"^  claim ({_STRING}): ", rf'^\[({_STRING}),".*","')
    works = prompt.partition("Works that may be cited")[2]
    texts = (prompt, prompt, works)
    return [
        [json.loads(found) for found in re.findall(pattern, text, re.M)]
        for pattern, text in zip(patterns, texts, strict=True)
    ]


def skeleton(prompt):
    _, claims, keys = _listed(prompt)
    return {
        "answer": "The verdicts answer the goal.",
        "paragraphs": [
            {"section": "introduction", "point": "Why ask.", "claims": [], "citations": keys[:1]},
            {"section": "discussion", "point": "What follows.", "claims": claims, "citations": []},
        ],
    }


def prose(prompt, **changes):
    """`changes` replace whole fields, as in `conclusion="It rose by 12%."`."""
    hypotheses, claims, keys = _listed(prompt)
    cited = f" Earlier work bears on it [@{keys[0]}]." if keys else ""
    claim = "{{claim " + claims[0] + "}}"
    return {
        "title": "A controlled comparison",
        "abstract": "We test the question across {{count conditions}} conditions. " + claim,
        "introduction": [f"The choice is often made by habit.{cited}"],
        "method": [],
        "overview": ["The table gives every condition."],
        "experiments": [
            {"experiment": name, "method": "It repeats the grid.", "overview": "The table has it."}
            for name in re.findall(r'^Experiment \d+, named "(\w+)"', prompt, re.M)
        ],
        "findings": [{"hypothesis": h, "text": "The table has the details."} for h in hypotheses],
        "discussion": ["The cause was not tested, and may lie in the data."],
        "limitations": [],
        "conclusion": claim,
    } | changes


def revision(prompt):
    """Rewords each paragraph that holds a listed span, or else the discussion."""
    numbered = re.findall(rf"^(\d+) \((\w+).*?\): ({_STRING})$", prompt, re.M)
    spans = [json.loads(s) for s in re.findall(rf"^- ({_STRING}): ", prompt, re.M)]
    faulty = [n for n, _, text in numbered if any(span in json.loads(text) for span in spans)]
    faulty = faulty or [n for n, section, _ in numbered if section == "discussion"]
    old = {n: json.loads(text) for n, _, text in numbered}
    edits = [
        {
            "paragraph": int(n),
            "texts": [(old[n] + " " if old[n].startswith(REVISED) else "") + REVISED],
        }
        for n in faulty
    ]
    return {"edits": edits}


def bindings(prompt, meanings=None):
    """`meanings` give the entry for each statement that holds some words. Others say nothing."""
    reply = {"sentences": [], "not_results": []}
    for id, text in statements(prompt).items():
        if entry := next((x for words, x in (meanings or {}).items() if words in text), None):
            reply["sentences"].append({"id": id, **entry})
        else:
            reply["not_results"].append(id)
    return reply


def statements(prompt):
    lines = map(json.loads, re.findall(r'^"s\d+: .*"$', prompt, re.M))
    return dict(line.split(": ", 1) for line in lines)


REVISED = "The verdicts give the answer."
REPLIES = {
    "Skeleton": skeleton,
    "Prose": prose,
    "Revision": revision,
    "SentenceBindings": bindings,
    "Review": lambda _: {"issues": []},
}


def reply(title, prompt):
    return REPLIES[title](prompt)
