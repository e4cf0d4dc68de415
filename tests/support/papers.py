"""Finished runs in memory, for the tests of the paper."""

import random
import re

import pypdfium2

from evigraph.testing.simulation import Simulation
from evigraph_analysis.expressions import tree
from evigraph_events.blobs import Blobs
from evigraph_events.effects import Failed
from evigraph_events.study import Code, Design, Metric
from evigraph_events.task import Budget, Reference, Settings, Stated, Task
from evigraph_paper.formulas import COMMANDS
from tests.support import scripted, scripted_paper

METRICS = {"accuracy": Metric("maximize"), "log_loss": Metric("minimize")}
FACTORS = {"method": ("raw", "standard", "robust"), "dataset": ("wine", "digits")}
MEANS = {
    ("raw", "wine"): 0.70,
    ("standard", "wine"): 0.96,
    ("robust", "wine"): 0.91,
    ("raw", "digits"): 0.98,
    ("standard", "digits"): 0.975,
    ("robust", "digits"): 0.86,
}
WORKS = (
    Reference(
        "cover1967",
        "Nearest neighbor pattern classification",
        "bibliography",
        ("T. Cover", "P. Hart"),
        1967,
    ),
)


def mean(method, dataset, metric="accuracy"):
    return f'mean({metric}, method="{method}", dataset="{dataset}")'


HYPOTHESES = (
    Stated(
        "H1",
        "On wine, standardising raises accuracy by at least 0.05.",
        f"{mean('standard', 'wine')} - {mean('raw', 'wine')} >= 0.05",
    ),
    Stated(
        "H2",
        "On digits, robust scaling raises accuracy.",
        f"{mean('robust', 'digits')} > {mean('raw', 'digits')}",
    ),
    Stated(
        "H3",
        "On digits, standardising lowers accuracy.",
        f"{mean('standard', 'digits')} < {mean('raw', 'digits')}",
    ),
)


def noise(condition, seed, spread=0.01):
    return random.Random(repr((condition, seed))).gauss(0, spread)


def scaling(condition, seed):
    accuracy = MEANS[condition["method"], condition["dataset"]] + noise(condition, seed)
    return {"accuracy": accuracy, "log_loss": 2 * (1.05 - accuracy)}


def failing(condition, seed):
    if (condition["method"], seed) == ("robust", 1):
        return Failed("Traceback (most recent call last):\nFloatingPointError: diverged")
    return scaling(condition, seed)


def finished(
    cell=scaling, *, answer=None, design=None, code="def run(method, dataset, seed): ...\n", **task
):
    """The study of scaling, with `design` and `task` changed. `answer` is a capable model."""
    blobs = Blobs()
    given = {
        "goal": "Does feature scaling help k-nearest neighbours?",
        "design": Design(
            **{"factors": FACTORS, "metrics": METRICS, "seeds": tuple(range(5))} | (design or {})
        ),
        "source": Code("experiment.py", {"experiment.py": blobs.put(code.encode())}, "user"),
        "hypotheses": HYPOTHESES,
    }
    roles = dict.fromkeys(["planner", "writer", "reviewer"], "openai/scripted") if answer else {}
    settings = Settings("none", Budget(), roles, offline=True)
    model = scripted.simulated(answer) if answer else None
    return Simulation(Task(**given | task), settings, blobs).run(cell, model)


HOSTILE = (
    r'Is 3 > 2 <script>x</script> *a* _b_ [c](d) ![e](f) `g` | $h^$ #read("/etc/hostname") '
    r"\input{x} \end{alltt} 50% ~~i~~ &amp; {{0.5}} [@j] -- λ ≥ é 中"
)


def hostile():
    """A run with markup of every kind in each text that a user gives."""
    levels = ("[a]|b_", "<script>$\\x{", "1. *c*")
    prediction = " > ".join(tree.statistic_text("mean", "a_$#", {"f|%": x}) for x in levels[:2])
    return finished(
        lambda condition, seed: {"a_$#": levels.index(condition["f|%"]) + noise(condition, seed)},
        design={
            "factors": {"f|%": levels},
            "metrics": {"a_$#": Metric("maximize", description=HOSTILE)},
            "descriptions": {levels[0]: HOSTILE},
        },
        code=f"# ```\n# {HOSTILE}\ndef run(**_): ...\n",
        goal=f"# {HOSTILE}\n\n- next\x1b\n===",
        hypotheses=(Stated("H_1*", HOSTILE, prediction),),
        methods=f"<div>\n{HOSTILE}\n\n    code\n\n1. item",
        bibliography=(
            Reference("a b}]", HOSTILE, "bibliography", ("A{ and B",), url="http://x/%_"),
        ),
    )


def with_every_command():
    """A run whose paper has each command that a formula may hold."""
    arguments = dict.fromkeys(["frac", "tfrac", "binom"], "{A}{B}") | {"left": r"( a \right)"}
    names = sorted(COMMANDS - {"right"})
    uses = " ".join(f"$x \\{name}{arguments.get(name, '{A}')} y$" for name in names)
    ridge = r"$\hat{w} = (X^\top X + \lambda I)^{-1} X^\top y$."
    method = [f"We use {uses}.", "**Ridge.** With $b=1$, it is:", ridge]
    return finished(answer=scripted.bent(Prose=lambda x: scripted_paper.prose(x, method=method)))


def pages(pdf):
    """The text of each page, without white space or hyphens."""
    with pypdfium2.PdfDocument(pdf) as document:
        texts = [page.get_textpage().get_text_range() for page in document]
    return [re.sub(r"[\s\u200b\ufffe\xad-]", "", text) for text in texts]
