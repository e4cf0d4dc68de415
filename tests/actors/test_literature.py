import itertools
import os
import threading

import httpx
import pytest

from evigraph_actors.effects.home import home
from evigraph_actors.effects.literature import arxiv, service
from evigraph_actors.effects.literature.crossref import confirm
from evigraph_actors.effects.literature.search import KEPT, search
from evigraph_events.effects import SearchRequested
from evigraph_events.task import Reference
from tests.support.literature_server import PAPERS, Paper, feed, literature_server
from tests.support.loopback import Http

ALL = ("arXiv", "OpenAlex", "Semantic Scholar")


def find(*queries):
    return search(SearchRequested("1.search", queries or ("feature scaling",)))


def by_service(**replies):
    return lambda request: replies.get(request.service.split()[0], [])


@pytest.mark.parametrize("name", ALL)
def test_each_service_is_read(name):
    paper = Paper("Scaling <i>k</i>-NN & n < 5", ("Zoë Müller", "B. Other"), 2019, "b a\n b c")
    with literature_server(lambda request: [paper] * (request.service == name)):
        found = find()
    (reference,) = found.references
    assert (reference.key, reference.title) == ("muller2019scaling", "Scaling k-NN & n < 5")
    assert (reference.authors, reference.year) == (paper.authors, 2019)
    assert (reference.abstract, reference.origin) == ("b a b c", name)
    assert (found.searched, found.lost) == (ALL, {})


def test_the_services_are_asked_at_the_same_time():
    all_asked = threading.Barrier(3, timeout=10)
    with literature_server(lambda _: PAPERS[: all_asked.wait()]):
        assert find().searched == ALL


def test_a_query_reaches_the_services_as_words_only():
    with literature_server() as server:
        find('Does "k-NN" AND ti:scaling* help?', "??", "does k nn ti scaling help")
    assert [r.query["search_query"] for r in server.asked("arXiv")] == [
        "all:k OR all:nn OR all:ti OR all:scaling OR all:help"
    ]
    assert [r.query["search"] for r in server.asked("OpenAlex")] == ["k nn ti scaling help"]


def test_versions_of_a_work_merge_into_the_published_one():
    script = by_service(
        arXiv=[Paper("An early title", year=2018, abstract="Kept.", arxiv="1801.00001")],
        OpenAlex=[Paper("The final title", doi="10.5555/ABC")],
        Semantic=[Paper("The Final Title.", doi="10.5555/abc", arxiv="1801.00001")],
    )
    with literature_server(script):
        (work,) = find().references
    assert (work.title, work.year, work.doi) == ("The final title", 2020, "10.5555/abc")
    assert work.abstract == "Kept."


def test_different_works_keep_different_keys():
    papers = [
        Paper("Deep learning", ("A One",)),
        Paper("Deep learning", ("B Two",)),
        Paper("Deep trees", ("B Two",)),
        Paper("深度学习", ("李",)),
    ]
    with literature_server(lambda _: papers):
        keys = [reference.key for reference in find("anything").references]
    assert keys == ["one2020deep", "two2020deep", "two2020deep-2", "work2020"]


def test_ranking_comes_before_the_cut():
    noise = [Paper(f"Unrelated study {n}", abstract="Of other things.") for n in range(14)]
    with literature_server(by_service(arXiv=noise, Semantic=[*noise[::-1], PAPERS[0]])):
        references = find().references
    assert (len(references), references[0].title) == (KEPT, PAPERS[0].title)


def test_a_work_that_one_service_knows_as_retracted_is_dropped():
    script = by_service(OpenAlex=[Paper("Too good", retracted=True)], arXiv=[Paper("Too good")])
    with literature_server(script):
        assert find().references == ()


def test_a_reply_is_kept_for_a_week():
    with literature_server() as server:
        assert find() == find()
        assert len(server.requests) == 3
        for file in (home() / "literature").iterdir():
            os.utime(file, (0, 0))
        find()
        assert len(server.requests) == 6


def test_the_pace_holds_across_searches():
    with literature_server() as server:
        arxiv.SERVICE.interval = 0.3
        find("one", "two")
        find("three")
    times = [request.at for request in server.asked("arXiv")]
    assert len(times) == 3
    assert min(b - a for a, b in itertools.pairwise(times)) > 0.15


ARXIV_ERROR = feed(
    "<entry><id>https://arxiv.org/api/errors#x</id><title>Error</title>"
    "<summary>bad query</summary></entry>"
)


@pytest.mark.parametrize(
    ("name", "reply", "requests", "said"),
    [
        ("arXiv", Http(200, ARXIV_ERROR), 2, "bad query"),
        ("arXiv", Http(200, "<html><body>Sign in</body></html>"), 2, "not an Atom feed"),
        ("OpenAlex", Http(200, "<html>"), 2, "could not be used"),
        ("OpenAlex", Http(400), 2, "HTTP 400"),
        ("OpenAlex", Http(403), 1, "HTTP 403"),
        ("Semantic Scholar", Http(503), service.ATTEMPTS, "HTTP 503"),
        ("Semantic Scholar", Http(429, "", {"Retry-After": 3600}), 1, "HTTP 429"),
    ],
)
def test_a_failing_service_is_named_and_its_failure_is_not_kept(name, reply, requests, said):
    with literature_server(lambda r: reply if r.service == name else PAPERS) as server:
        found = find("one", "two")
        assert len(server.asked(name)) == requests
        server.script = lambda _: PAPERS
        assert find("one", "two").searched == ALL
    assert found.lost.keys() == {name}
    assert found.lost[name].startswith("2 of 2 queries lost")
    assert said in found.lost[name]
    assert name not in found.searched
    assert len(found.references) == len(PAPERS)


def test_a_silent_service_is_waited_for_once(monkeypatch):
    monkeypatch.setattr(service, "TIMEOUT", httpx.Timeout(0.2))
    silence = threading.Event()
    with literature_server(lambda _: silence.wait(30) and PAPERS) as server:
        found = find("one", "two")
        silence.set()
    assert found.lost == dict.fromkeys(ALL, "2 of 2 queries lost: it did not answer in time")
    assert len(server.requests) <= 3


def test_with_no_network_every_service_is_named(monkeypatch):
    with literature_server():
        urls = {name: url for name, url in os.environ.items() if name.startswith("EVIGRAPH_")}
    for name, url in urls.items():
        monkeypatch.setenv(name, url)
    found = find()
    assert (found.references, found.searched) == ((), ())
    assert found.lost == dict.fromkeys(ALL, "1 of 1 queries lost: it could not be reached")


def test_a_key_goes_to_its_own_service_and_not_to_disk(monkeypatch):
    monkeypatch.setenv("SEMANTIC_SCHOLAR_API_KEY", "a-key-for-one")
    with literature_server() as server:
        find()
    assert [r.service for r in server.requests if "a-key-for-one" in str(r.headers)] == [ALL[2]]
    assert not any(b"a-key-for-one" in file.read_bytes() for file in home().glob("*/*"))


LISTED = Paper("Scaling matters: a study of distances", ("Zoë Müller",), 2020, doi="10.5555/a#1")


@pytest.mark.parametrize(
    ("title", "more", "status"),
    [
        ("Scaling Matters: A Study of Distances.", {"authors": ("Z. Muller",)}, "confirmed"),
        ("Scaling matters", {"doi": "10.5555/a#1"}, "confirmed"),
        ("Scaling matters", {"doi": "10.48550/arxiv.1801.00001", "year": 2019}, "confirmed"),
        ("Trees on tables", {"doi": "10.5555/a#1"}, "contradicted"),
        (LISTED.title, {"doi": "10.5555/a#1", "authors": ("Some Other",)}, "contradicted"),
        ("Scaling matters: a study of distractors", {}, "unlisted"),
        (LISTED.title, {"authors": ("Some Other",)}, "unlisted"),
        (LISTED.title, {"year": 1990}, "unlisted"),
    ],
)
def test_crossref_confirms_only_the_work_that_was_cited(title, more, status):
    with literature_server(lambda _: [PAPERS[0], LISTED]):
        assert confirm([Reference("a", title, "bibliography", **more)])["a"].status == status


def test_a_failure_of_crossref_says_nothing_against_a_reference():
    with literature_server(lambda _: Http(500)) as server:
        said = confirm([Reference(key, key, "bibliography") for key in "abc"])
    assert [confirmation.status for confirmation in said.values()] == ["unchecked"] * 3
    assert len(server.requests) == service.ATTEMPTS
