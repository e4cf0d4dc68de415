import html
import json
import re
import shutil
import subprocess

import pytest

from evigraph.exports.graphs import graph_text
from evigraph_events.graph.graph import Graph
from evigraph_events.graph.nodes import Edge, Gap, Problem

TEXT = r'a"]; b --> c <b> &lt; \N %% `d` #35; λ'
GRAPH = Graph(
    (Problem("end", TEXT, ""), Gap('G"1', "two\nlines", "")),
    (Edge("end", "identifies", 'G"1'), Edge("end", "identifies", "nowhere")),
)


def test_mermaid_labels_hold_the_text_and_no_syntax():
    _, problem, _, edge = graph_text(GRAPH, "mermaid").splitlines()
    label = re.fullmatch(r'  n0\["end Problem<br>([^"<>`%&\[\]]*)"\]', problem)[1]
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == TEXT
    assert edge == "  n0 -->|identifies| n1"


@pytest.mark.skipif(not shutil.which("dot"), reason="no Graphviz on PATH")
def test_graphviz_draws_the_text_as_it_is():
    drawn = subprocess.check_output(["dot", "-Tsvg"], input=graph_text(GRAPH, "dot"), text=True)
    texts = [html.unescape(text).strip() for text in re.findall(r">([^<]*)</text>", drawn)]
    assert texts == ["end Problem", TEXT, 'G"1 Gap', "two lines", "identifies"]


def test_json_has_nodes_with_attributes_and_edges():
    graph = json.loads(graph_text(GRAPH, "json"))
    assert graph["nodes"][0]["attributes"]["objective"] == TEXT
    assert graph["edges"][0] == {"source": "end", "relation": "identifies", "target": 'G"1'}
