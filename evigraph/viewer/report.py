"""The report: one HTML file that holds its data, scripts and styles, and can fetch nothing."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

import jinja2
import msgspec

from evigraph.snapshots.snapshot import Snapshot
from evigraph.viewer.contents import contents

LARGEST_IN_NOTEBOOK = 2_000_000
"""Characters. A notebook keeps its outputs, so a larger report is left to `evigraph view`."""

_PACKAGE = files("evigraph.viewer")
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("evigraph.viewer"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def report_html(run: Snapshot) -> str:
    """It depends on the log, and on where the run lies only for which folders it hides."""
    return page(contents(run))


def notebook_html(run: Snapshot) -> str:
    """A summary that needs no script, and under it the report, walled off from the notebook."""
    data = contents(run)
    report = page(data)
    return _TEMPLATES.get_template("notebook.html").render(
        data=data, report=report if len(report) <= LARGEST_IN_NOTEBOOK else None
    )


def page(data: object, version: str = "") -> str:
    """With a `version`, the page asks the server that sent it for newer ones."""
    script, style = _script(), _joined("styles")
    policy = [
        "default-src 'none'",
        f"script-src {_hash(script)}",
        f"style-src {_hash(style)}",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
        *(["connect-src 'self'"] if version else []),
    ]
    return _TEMPLATES.get_template("page.html").render(
        data=data,
        # With no `<`, nothing in the data can end its element or open a comment.
        encoded=msgspec.json.encode(data).decode().replace("<", "\\u003c"),
        policy="; ".join(policy),
        script=script,
        style=style,
        version=version,
    )


@cache
def _joined(folder: str) -> str:
    parts = sorted((_PACKAGE / folder).iterdir(), key=lambda part: part.name)
    return "\n".join(part.read_text("utf-8") for part in parts)


def _script() -> str:
    """The scripts share one scope and only declare things, so their order does not matter.

    The layout library's licence is a comment, and so goes with each copy.
    """
    return "\n".join([_joined("vendor"), _joined("scripts"), "start();"])


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
