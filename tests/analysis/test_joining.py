"""The design that several experiments have together."""

from evigraph_analysis.joining import joint_design
from evigraph_events.study import Design, Metric


def test_a_level_that_experiments_describe_differently_gets_neither_description():
    def design(name):
        words = {"linear": f"x, for {name} inputs", "plain": "no pairing"}
        factors, metrics = {"f": ("linear", "plain")}, {"y": Metric("minimize")}
        return Design(factors, metrics, (0, 1), descriptions=words, name=name)

    assert joint_design([design("normal"), design("gamma")]).descriptions == {"plain": "no pairing"}
