import pickle

from evigraph_events.study import Design
from evigraph_events.values import Value, content_hash


def test_a_hash_survives_the_trip_to_an_actor():
    design = Design({"method": ("a", "b")}, {}, (0,))
    assert content_hash(pickle.loads(pickle.dumps(design))) == content_hash(design)


def test_a_new_field_changes_a_hash_only_where_it_is_set():
    class Old(Value, frozen=True):
        name: str

    class New(Value, frozen=True):
        name: str
        unit: str = "seed"

    assert content_hash(Old("a")) == content_hash(New("a")) != content_hash(New("a", "question"))
