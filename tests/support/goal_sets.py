"""The model-labelled goals of bench/goals, and how a reading of one is marked.

A line is `table | goal | label`. A goal beyond the catalogue has no label. A label is one or more
of these claims, with `;` between them, and each may end in `@metric`:

    a ~ b ~ c               these arms, in any direction, with no margin
    a > b, a > b by 0.02    a does better; a negative margin is a shortfall, and 5% is relative
    not a > b               the claim is denied
    a >= 0.8                a does at least this well
    a > b more than c > d   the first gain is the larger

An arm is a family and its settings: `knn scaling=none`. `*` is any learner, or any value.
"""

import re
from pathlib import Path

import msgspec

from evigraph_actors.studies.table.framing import read_goal
from evigraph_actors.turn import BlockedError
from evigraph_events.study import Design, Table

FOLDER = Path(__file__).parents[2] / "bench" / "goals"
TABLES = msgspec.json.decode((FOLDER / "tables.json").read_bytes(), type=dict[str, Table])
SETS = sorted(path.stem for path in FOLDER.glob("*.txt"))


def goals(name):
    lines = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line.split(" | ") for line in lines if not line.startswith("#")]


def mark(row, table=None):
    """Whether it `runs`, `offers` or `refuses`, whether that plan is right, and what was read."""
    name, goal, *label = row
    try:
        reading = read_goal(goal, Design({}, {}, ()), table or TABLES[name])
    except BlockedError as error:
        return "refuses", not label, str(error)
    comparisons = reading.comparisons
    claims = label[0].split("; ") if label else []
    is_right = all(any(_fits(c, claim) for claim in claims) for c in comparisons) and all(
        any(_is(arm, want) for c in comparisons if _fits(c, claim) for arm in c.arms)
        for claim in claims
        for want in _parts(claim)[0]
    )
    shown = "; ".join([*map(_shown, comparisons), *reading.doubts])
    return "offers" if reading.doubts else "runs", is_right, shown


def _parts(claim):
    arms, sign, amount, metric = re.fullmatch(
        r"(?:not )?(.*?)(?: (by|>=) (\S+))?(?: @(\w+))?", claim
    ).groups()
    return re.split(" (?:~|>|more than) ", arms), sign, amount or "0", metric


def _fits(comparison, claim):
    wanted, sign, amount, metric = _parts(claim)
    arms = comparison.arms
    if " > " in claim:
        has_arms = (
            bool(comparison.rivals)
            and bool(comparison.versus) == (" more than " in claim)
            and _is(arms[0], wanted[0])
            and all(any(_is(arm, want) for want in wanted[1:]) for arm in arms[1:])
        )
    else:
        has_arms = all(any(_is(arm, want) for want in wanted) for arm in arms)
    return (
        has_arms
        and (" ~ " in claim or claim.startswith("not ") == comparison.is_denied)
        and (sign == ">=") == (not comparison.rivals)
        and metric in (None, comparison.metric)
        and _amount(comparison) == amount
    )


def _is(arm, want):
    """It differs from the default in just the wanted settings."""
    family, *pairs = want.split()
    wanted, have = dict(pair.split("=") for pair in pairs), _settings(arm)
    return (
        (family == arm.model or (family == "*" and arm.model != "baseline"))
        and wanted.keys() == have.keys()
        and all(value in ("*", have[key]) for key, value in wanted.items())
    )


def _settings(arm):
    def text(value):
        if isinstance(value, tuple):
            return ",".join(sorted(value)).replace(" ", "_")
        return f"{value:g}" if isinstance(value, float) else str(value).lower()

    return {key: text(value) for key, value in arm.changes().items()}


def _amount(comparison):
    return f"{comparison.amount * 100:g}%" if comparison.is_relative else f"{comparison.amount:g}"


def _shown(comparison):
    arms = [" ".join([a.model, *map("=".join, _settings(a).items())]) for a in comparison.arms]
    denial = "not " * comparison.is_denied
    return (
        f"{denial}{arms[0]} > {', '.join(arms[1:])} by {_amount(comparison)} @{comparison.metric}"
    )
