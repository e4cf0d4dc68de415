"""A version of the evidence graph, and the ways to walk and change it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TypeVar

from evigraph_events.graph.nodes import RELATIONS, Edge, Experiment, Node, depth, edge_into
from evigraph_events.values import Value

N = TypeVar("N", bound=Node)


class Graph(Value, frozen=True, dict=True):
    nodes: tuple[Node, ...] = ()
    edges: tuple[Edge, ...] = ()

    @cached_property
    def by_id(self) -> dict[str, Node]:
        return {node.id: node for node in self.nodes}

    @cached_property
    def _neighbours(self) -> tuple[dict[str, list[Node]], dict[str, list[Node]]]:
        parents: dict[str, list[Node]] = defaultdict(list)
        children: dict[str, list[Node]] = defaultdict(list)
        for edge in filter(self.is_typed, self.edges):
            parents[edge.target].append(self.by_id[edge.source])
            children[edge.source].append(self.by_id[edge.target])
        return parents, children

    def is_typed(self, edge: Edge) -> bool:
        """Typed edges lead one type deeper, so they cannot form a cycle."""
        source, target = self.by_id.get(edge.source), self.by_id.get(edge.target)
        if source is None or target is None:
            return False
        return RELATIONS.index(edge.relation) == depth(source) == depth(target) - 1

    def of(self, kind: type[N]) -> list[N]:
        return [node for node in self.nodes if isinstance(node, kind)]

    def parents(self, node_id: str) -> list[Node]:
        return self._neighbours[0].get(node_id, [])

    def children(self, node_id: str) -> list[Node]:
        return self._neighbours[1].get(node_id, [])

    def branches(self, node_id: str) -> list[Experiment]:
        """An experiment, with the others that test its hypothesis together with it."""
        if not isinstance(node := self.by_id.get(node_id), Experiment):
            return []
        beside = (x for above in self.parents(node_id) for x in self.children(above.id))
        return [x for x in beside if isinstance(x, Experiment) and x.part and node.part] or [node]

    def above(self, node_id: str, kind: type[N]) -> list[N]:
        return [node for node in self._walk(node_id, 0) if isinstance(node, kind)]

    def below(self, node_id: str, kind: type[N]) -> list[N]:
        return [node for node in self.subordinates(node_id) if isinstance(node, kind)]

    def subordinates(self, node_id: str) -> list[Node]:
        """Every node that depends on this one, in dependency order."""
        return list(self._walk(node_id, 1))

    def _walk(self, node_id: str, side: int) -> Iterator[Node]:
        layer = [node_id]
        while layer:
            found = {n.id: n for at in layer for n in self._neighbours[side].get(at, [])}
            yield from found.values()
            layer = list(found)

    def without(self, node_ids: Iterable[str]) -> "Graph":
        gone = set(node_ids)
        return Graph(
            tuple(node for node in self.nodes if node.id not in gone),
            tuple(e for e in self.edges if e.source not in gone and e.target not in gone),
        )

    def with_node(self, node: Node, parents: Iterable[str]) -> "Graph":
        """Add or replace a node, and the edges into it."""
        return self.with_nodes([(node, parents)])

    def with_nodes(self, writes: Iterable[tuple[Node, Iterable[str]]]) -> "Graph":
        last = {node.id: (node, parents) for node, parents in writes}
        nodes = self.by_id | {name: node for name, (node, _) in last.items()}
        kept = (edge for edge in self.edges if edge.target not in last)
        added = (edge_into(node, parent) for node, parents in last.values() for parent in parents)
        return Graph(tuple(nodes.values()), (*kept, *added))
