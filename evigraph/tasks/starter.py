"""The task file that `evigraph init` writes."""

import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path

from evigraph_analysis.records.candidates import Candidate, quoted

_MOST_METRICS, _MOST_SHOWN = 8, 16


def starter_text() -> str:
    return files("evigraph.tasks").joinpath("starter.yaml").read_text(encoding="utf-8")


def script_task(words: Sequence[str], found: Sequence[Candidate], repository: str) -> str:
    """For a command that has run. Only the user knows what to vary and which way is better."""
    python = _interpreter(words[0])
    command = " ".join(map(_word, ["python" if python else words[0], *words[1:]]))
    is_seeded = "{seed}" in command
    metrics = _named(found)
    # Whole numbers are mostly counters, so they are offered and not declared.
    fractional = [x for x in metrics if any(float(v) % 1 for v in metrics[x].values)]
    declared = (fractional or list(metrics))[:_MOST_METRICS]
    has_steps = any(metrics[name].values[1:] for name in declared)
    lines = [
        "goal: What changes the result of this program?  # Put your question here.",
        f"repository: {quoted(repository)}",
        *([f"python: {quoted(python)}"] if python and python != sys.executable else []),
        f"command: {quoted(command)}",
        "seeds: 5" if is_seeded else "seeds: 1  # For more, put {seed} in the command.",
        *(["at: last  # Or {best: METRIC}, for the best validation step."] if has_steps else []),
        "metrics:  # Keep those that you need, and change `report` to maximize or minimize.",
        *(
            f"  {'' if name in declared else '# '}{x.entry(name, direction='report')}  # {x.seen}"
            for name, x in sorted(metrics.items(), key=lambda x: x[0] not in declared)[:_MOST_SHOWN]
        ),
        *_ablation(declared[0]),
    ]
    return "\n".join(lines) + "\n"


def _ablation(metric: str) -> Iterator[str]:
    yield "\n# Put a placeholder such as {lr} in the command, give its levels, and predict:"
    yield "# factors: {lr: [0.01, 0.1]}"
    yield "# hypotheses:"
    yield f"#   - statement: The larger rate gives a higher {metric}."
    yield f"#     prediction: mean({metric}, lr=0.1) > mean({metric}, lr=0.01)"


def _interpreter(program: str) -> str | None:
    """In a task, a bare `python` is EviGraph's own, which may not be the shell's."""
    found = shutil.which(program) if re.fullmatch(r"python[\d.]*", Path(program).name) else None
    return found and str(Path(found).absolute())


def _word(word: str) -> str:
    return word if re.fullmatch(r"[\w{}=./:,+@-]+", word) else shlex.quote(word)


def _named(found: Sequence[Candidate]) -> dict[str, Candidate]:
    named: dict[str, Candidate] = {}
    for candidate in found:
        name, count = candidate.name, 1
        while name in named or name in ("seed", "failed"):
            name = f"{candidate.name}_{(count := count + 1)}"
        named[name] = candidate
    return named
