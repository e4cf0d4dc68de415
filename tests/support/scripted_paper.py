"""Good replies to the writer's and the reviewer's prompts, for any study."""

import json
import re

_STRING = r'"(?:[^"\\]|\\.)*"'


def _experiments(prompt):
    """The hypotheses of each experiment that the prompt lists. The last has those across them."""
    _, *parts = re.split(rf"^Experiment \d+, named ({_STRING})", prompt, flags=re.M)
    return {
        json.loads(name): [json.loads(x) for x in re.findall(rf"^- ({_STRING}) is ", text, re.M)]
        for name, text in zip(parts[::2], parts[1::2], strict=True)
    }


def _keys(prompt):
    works = prompt.partition("Works that may be cited")[2]
    return [json.loads(key) for key in re.findall(rf'^\[({_STRING}),".*","', works, re.M)]


def skeleton(prompt):
    return {"citations": _keys(prompt)[:1]}


def prose(prompt, **changes):
    """`changes` replace whole fields, as in `conclusion="It rose by 12%."`."""
    cited = [f"Earlier work bears on it [@{key}]." for key in _keys(prompt)[:1]]
    pattern = rf"^\* ({_STRING}) \(\w+, of experiment ({_STRING})\)"
    shown = prompt.partition("Your queries:")[0]
    exhibits = {json.loads(x): json.loads(own) for x, own in re.findall(pattern, shown, re.M)}
    return {
        "title": "A controlled comparison",
        "abstract": "We test the question across {{count conditions}} conditions.",
        "introduction": ["The choice is often made by habit."],
        "related_work": cited,
        "method": ["We vary one thing at a time."],
        "experiments": [
            {
                "experiment": name,
                "heading": "What the grid shows",
                "paragraphs": [
                    *("See {{ref " + x + "}}." for x, own in exhibits.items() if own == name),
                    *("We made a prediction {{verdict " + x + "}}." for x in hypotheses),
                    "The appendix has the details.",
                ],
            }
            for name, hypotheses in _experiments(prompt).items()
        ],
        "captions": [{"id": id, "text": "This is what we measured."} for id in exhibits],
        "discussion": ["The cause was not tested, and may lie in the data."],
        "limitations": [],
        "next_steps": ["Other data would be worth a try."],
        "conclusion": "The verdicts stand above.",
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
