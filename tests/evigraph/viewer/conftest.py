import pytest

import evigraph
from evigraph.viewer.report import report_html
from tests.support.browser import CHROMIUM, chromium


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("no chromium on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A script's error, a dialog, or a request for anything but the page fails the test."""
    page, faults = browser.new_page(viewport={"width": 1300, "height": 900}), []
    page.set_default_timeout(20_000)
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
    own = ("file:", "http://127.0.0.1:")
    page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def show(page, tmp_path):
    """Opens the report of a simulated run from a file."""

    def show(simulation, tab=None):
        run = evigraph.open(simulation.save(tmp_path / "run"))
        (path := tmp_path / "report.html").write_text(report_html(run), encoding="utf-8")
        page.goto(path.as_uri())
        if tab:
            page.get_by_role("tab", name=tab).click()
        return page

    return show
