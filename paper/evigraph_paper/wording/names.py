"""How numbers, metrics, factors and levels are written in prose."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count

from msgspec.structs import replace

from evigraph_events.judgement import Verdict
from evigraph_events.messages import suggestion
from evigraph_events.study import Design
from evigraph_events.values import Level

VERDICTS: dict[Verdict, str] = {
    "supported": "supported",
    "unsupported": "contradicted",
    "mixed": "inconclusive",
    "not_assessable": "not assessable",
}
"""A reader would take "unsupported" for a lack of evidence; it means false beyond noise."""
MOST_DIGITS = 12
"""Values that differ only beyond these do so by rounding."""
_ACRONYMS = {
    word.casefold(): word
    for word in "ARI AUC AULC AUROC BLEU ECE F1 MAE MAPE MSE NLL NMI PR R2 RMSE ROC sMAPE".split()  # noqa: SIM905
}
_TIME_UNITS = {"seconds": "seconds", "secs": "seconds", "sec": "seconds", "ms": "milliseconds"}
_SENTENCE = re.compile(r"[.!?;:](\s|$)|\n")
# A dotted path, a call, or one identifier: where a level comes from, and not what it is called.
_CODE = re.compile(r"[a-z_]\w*(\.\w+){2}|[\w.]+\(|[\w./]*[a-z][_./][a-z][\w./]*$")


def number(value: float, digits: int = 3) -> str:
    """Three significant digits, or all those before the point, and a real minus sign."""
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e15:
        text = re.sub(r"\.?0*e\+?(-?)0*", r"e\1", f"{value:.{digits - 1}e}")
    elif value == round(value) or abs(value) >= 10 ** (digits - 1):
        text = f"{value:,.0f}"
    else:
        text = f"{value:#.{digits}g}".removesuffix(".")
    return text.replace("-", "−")


def apart(values: Iterable[float], least: int = 3) -> int:
    """How many significant digits tell these values from each other."""
    distinct = {float(f"{value:.{MOST_DIGITS}g}") for value in values}

    def printed(digits: int) -> set[float]:
        return {float(number(x, digits).replace(",", "").replace("−", "-")) for x in distinct}

    return next(digits for digits in count(least) if len(printed(digits)) == len(distinct))


def capitalised(text: str) -> str:
    """A symbol such as k, or a name with capitals of its own such as sMAPE, is left as it is."""
    word = text.split(" ")[0]
    is_word = word.islower() and word[:2].isalpha() and len(word) > 1 and word[0].isascii()
    return text[:1].upper() + text[1:] if is_word else text


def spaced(name: str) -> str:
    return " ".join(filter(None, name.split("_"))) or name


def metric_name(metric: str, design: Design) -> str:
    if metric in design.names:
        return design.names[metric]
    words = [_ACRONYMS.get(word, word) for word in metric.split("_") if word]
    if words and words[-1] in _TIME_UNITS and "per" not in words:
        unit = _TIME_UNITS[words.pop()]
        named = re.search("time|latency|duration|delay", metric)
        words += ["in", unit] if named else ["time", "in", unit]
    return " ".join(words) or metric


def with_unit(name: str, design: Design) -> str:
    """A metric, summary or curve by name, and by unit where its name does not give that."""
    summary = design.summaries.get(name)
    source = summary.of if summary and summary.statistic != "agreement" else name
    words = metric_name(name, design)
    measured = design.metrics.get(source) or design.curves.get(source)
    unit = measured.unit if measured else ""
    is_said = words.endswith((f" {unit}", *_TIME_UNITS.values())) or words == unit
    is_said |= unit.casefold() in words.casefold().split()
    is_said |= name in design.names and words.endswith(")")
    return f"{words} in {unit}" if unit and not is_said else words


def factor_name(factor: str, design: Design) -> str:
    return design.names.get(factor) or ("data set" if factor == "dataset" else spaced(factor))


def own_name(factor: str, level: Level, design: Design) -> str:
    """The name that a level was given, or its description where that is a short name."""
    if given := design.names.get(f"{factor}={level}"):
        return given
    if not isinstance(level, str):
        return ""
    description = design.descriptions.get(level, "").strip()
    short = 0 < len(description) <= 48 and not (
        _SENTENCE.search(description) or _CODE.match(description) or "_" in description
    )
    unique = short and list(design.descriptions.values()).count(design.descriptions[level]) == 1
    return design.names.get(level) or (description if unique else "")


def level_alone(factor: str, level: Level, design: Design) -> str:
    """Where the factor has been named already, as on an axis."""
    written = str(design.spelled(factor, level))
    is_taken = "_" in written and spaced(written) in design.factors.get(factor, ())
    return own_name(factor, level, design) or (written if is_taken else spaced(written))


def level_name(factor: str, level: Level, design: Design) -> str:
    """A number is given with its factor."""
    name = level_alone(factor, level, design)
    is_whole = isinstance(level, str) or own_name(factor, level, design)
    return name if is_whole else f"{factor_name(factor, design)} = {name}"


def name_faults(names: Mapping[str, str], designs: Sequence[Design]) -> Iterator[tuple[str, str]]:
    """Each key that names nothing, or whose name would not tell it from another. With why."""
    known: set[str] = set()
    for design in designs:
        named = replace(design, names=design.names | dict(names))
        groups = [{x: metric_name(x, named) for x in (*design.reported, *design.returned)}]
        for factor, levels in design.factors.items():
            groups.append({f"{factor}={x}": level_alone(factor, x, named) for x in levels})
            known |= {factor, *(level for level in levels if isinstance(level, str))}
        known |= {key for group in groups for key in group} | {x.x for x in design.curves.values()}
        for group in groups:
            uses = Counter(group.values())
            for key, name in names.items():
                if uses[name] > 1:
                    yield key, f'"{name}" would stand for two things'
    for key in names:
        if key not in known:
            yield key, f'no metric, factor or level is called "{key}"{suggestion(key, known)}'
