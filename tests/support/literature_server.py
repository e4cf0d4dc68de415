"""arXiv, OpenAlex, Semantic Scholar and Crossref on loopback, serving made-up records.

    with literature_server() as server:  # each service lists PAPERS
        evigraph.run(goal, model=...)

`script(request)` returns the papers to list, or an `Http` reply. While the server runs, the
services' variables point to it. Unless `paced`, waits in this process are a hundredth as long.
"""

import os
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from unittest import mock
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

from evigraph_actors.effects.literature import arxiv, crossref, openalex, semantic_scholar, service
from tests.support.loopback import Http, serving


@dataclass(frozen=True)
class Paper:
    title: str
    authors: tuple = ("Example Author",)
    year: int = 2020
    abstract: str = ""
    doi: str = ""
    arxiv: str = ""
    venue: str = "Journal of Examples"
    retracted: bool = False


PAPERS = (
    Paper(
        "Feature scaling for nearest neighbours",
        abstract="Distances depend on units. How scaling affects small tables is unknown.",
        doi="10.5555/scaling",
    ),
    Paper(
        "Robust baselines for tabular data", ("Sample Writer",), 2022, "Baselines are often weak."
    ),
)


@dataclass
class Request:
    service: str
    path: str
    query: dict
    headers: object
    at: float = field(default_factory=time.monotonic)


@dataclass
class LiteratureServer:
    script: object
    url: str = ""
    requests: list[Request] = field(default_factory=list)

    def asked(self, name):
        return [request for request in self.requests if request.service == name]

    def respond(self, target, headers, _):
        url = urlsplit(target)
        _, number, path = url.path.split("/", 2)
        source, write = _SERVICES[int(number)]
        request = Request(source.name, f"/{unquote(path)}", dict(parse_qsl(url.query)), headers)
        self.requests.append(request)
        papers = self.script(request)
        return papers if isinstance(papers, Http) else write(request, papers)


@contextmanager
def literature_server(script=lambda request: PAPERS, *, paced=False):
    server = LiteratureServer(script)
    with ExitStack() as stack:
        server.url = stack.enter_context(serving(server.respond))
        urls = {s.variable: f"{server.url}/{number}" for number, (s, _) in enumerate(_SERVICES)}
        stack.enter_context(mock.patch.dict(os.environ, urls))
        if not paced:
            stack.enter_context(mock.patch.object(service, "FIRST_WAIT", service.FIRST_WAIT / 100))
            for source, _ in _SERVICES:
                stack.enter_context(mock.patch.object(source, "interval", source.interval / 100))
        yield server


def feed(entries):
    spaces = 'xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom"'
    return f'<?xml version="1.0" encoding="UTF-8"?><feed {spaces}>{entries}</feed>'


def _arxiv(_, papers):
    def entry(p):
        link = f"https://arxiv.org/abs/{p.arxiv}v2" if p.arxiv else ""
        return (
            f"<entry><id>{link}</id><link href='{link}'/><title>{escape(p.title)}</title>"
            f"<summary>{escape(p.abstract)}</summary><published>{p.year}-03-01T00:00:00Z</published>"
            + "".join(f"<author><name>{escape(name)}</name></author>" for name in p.authors)
            + "</entry>"
        )

    return Http(200, feed("".join(map(entry, papers))))


def _openalex(_, papers):
    def work(p):
        index = {}
        for place, word in enumerate(p.abstract.split()):
            index.setdefault(word, []).append(place)
        return {
            "id": "https://openalex.org/W1",
            "title": p.title,
            "doi": f"https://doi.org/{p.doi}" if p.doi else None,
            "publication_year": p.year,
            "authorships": [{"author": {"display_name": name}} for name in p.authors],
            "primary_location": {"source": {"display_name": p.venue}},
            "abstract_inverted_index": dict(sorted(index.items())) or None,
            "is_retracted": p.retracted,
        }

    return Http(200, {"results": [work(p) for p in papers]})


def _semantic_scholar(_, papers):
    data = [
        {
            "title": p.title,
            "authors": [{"name": name} for name in p.authors],
            "year": p.year,
            "venue": p.venue,
            "externalIds": {"DOI": p.doi or None, "ArXiv": p.arxiv or None},
            "abstract": p.abstract or None,
        }
        for p in papers
    ]
    return Http(200, {"total": len(data)} | ({"data": data} if data else {}))


def _crossref(request, papers):
    items = [
        {
            "DOI": p.doi,
            "title": [p.title],
            "author": [{"name": name} for name in p.authors],
            "issued": {"date-parts": [[p.year]]},
        }
        for p in papers
    ]
    if request.path == "/works":
        return Http(200, {"message": {"items": items}})
    found = [item for item in items if request.path == f"/works/{item['DOI']}"]
    return Http(200, {"message": found[0]}) if found else Http(404, "Resource not found.")


_SERVICES = (
    (arxiv.SERVICE, _arxiv),
    (openalex.SERVICE, _openalex),
    (semantic_scholar.SERVICE, _semantic_scholar),
    (crossref.SERVICE, _crossref),
)
