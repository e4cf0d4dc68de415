"""The six node types and the five relations."""

import re
from collections.abc import Container
from typing import Literal, get_args

from evigraph_events.judgement import Judgement, Verdict
from evigraph_events.values import Condition, Tagged, Value


class Problem(Tagged, frozen=True):
    id: str
    objective: str
    scope: str
    constraints: tuple[str, ...] = ()


class Gap(Tagged, frozen=True):
    id: str
    description: str
    quote: str
    """A span of the source, which code finds there."""
    source: str | None = None
    """A reference's key. None when the gap rests on the task's own words."""
    round: int = 1
    raised_by: tuple[str, ...] = ()
    """For a later round, the hypotheses whose findings left this open."""


class Hypothesis(Tagged, frozen=True):
    id: str
    statement: str
    prediction: str
    origin: Literal["user", "goal", "model"]
    """`goal` is the comparison that the goal itself asks for."""
    required: bool
    """It reaches full scale whatever its pilot shows, and readiness needs its verdict."""
    mechanism: str = ""
    boundary: str = ""
    interpretation: str = ""
    """How a model read the user's statement, where it could not be taken literally."""
    exploratory: bool = False
    """The prediction was made or changed after results existed."""


class Experiment(Tagged, frozen=True):
    id: str
    protocol: str
    conditions: tuple[Condition, ...]
    metrics: tuple[str, ...]
    execution: str
    """The id of the full-scale execution that holds its cells. Empty until that has run."""
    hypothesis: str = ""
    """The hypothesis that its content was made from. Findings and Claims name it too."""
    part: str = ""
    """Where that hypothesis reads several experiments, the one that this is."""


class Finding(Tagged, frozen=True):
    id: str
    prediction: str
    execution: str
    judgement: Judgement
    hypothesis: str = ""

    @property
    def subject(self) -> tuple[str, str, str]:
        return self.hypothesis, self.prediction, self.execution


class Claim(Tagged, frozen=True):
    id: str
    expression: str
    verdict: Verdict
    scope: str
    statement: str
    """A sentence made by code from the Finding."""
    retained: bool = True
    hypothesis: str = ""
    wording: int = 1
    """Which form of sentence `statement` has. Releases before 0.4.0 wrote the first."""


Node = Problem | Gap | Hypothesis | Experiment | Finding | Claim
Relation = Literal["identifies", "motivates", "tested-by", "produces", "supports"]

NODE_TYPES: tuple[type[Node], ...] = get_args(Node)
RELATIONS: tuple[Relation, ...] = get_args(Relation)
"""In order: relation `i` leads from node type `i` to node type `i + 1`."""

_DEPTHS = {kind: index for index, kind in enumerate(NODE_TYPES)}


class Edge(Value, frozen=True):
    source: str
    relation: Relation
    target: str


def depth(node: Node) -> int:
    return _DEPTHS[type(node)]


def is_pending(node: Node) -> bool:
    return isinstance(node, Experiment) and not node.execution


def edge_into(node: Node, source: str) -> Edge:
    return Edge(source, RELATIONS[depth(node) - 1], node.id)


def fresh_id(kind: type[Node], hypothesis: str, taken: Container[str], part: str = "") -> str:
    """E2 for hypothesis H2, E-depth for `depth`. A user's own ids, such as C1, are left to them."""
    suffix = hypothesis[1:] if re.fullmatch(r"H\d+", hypothesis) else f"-{hypothesis}"
    node_id = kind.__name__[0] + suffix + (part and f"-{part}")
    while node_id in taken:
        node_id += "'"
    return node_id
