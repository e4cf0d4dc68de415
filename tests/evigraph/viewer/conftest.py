import pytest

import evigraph
from evigraph.viewer.report import report_html
from tests.support.browser import BROWSERS, browser_page


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    if not BROWSERS[request.param]:
        pytest.skip(f"{request.param} is not installed")
    with browser_page(request.param) as page:
        yield page


@pytest.fixture
def page(browser):
    """A script's error, a dialog, or a request for anything but the page fails the test."""
    browser.resize(1300, 900)
    browser.faults.clear()
    yield browser
    browser.goto("about:blank")
    assert not browser.faults


@pytest.fixture(scope="session")
def report_of(tmp_path_factory):
    """The address of a simulated run's report, which is made once."""
    made = {}

    def report_of(simulation):
        if simulation not in made:
            run = evigraph.open(simulation.save(tmp_path_factory.mktemp("report") / "run"))
            (path := run.folder / "report.html").write_text(report_html(run), encoding="utf-8")
            made[simulation] = path.as_uri()
        return made[simulation]

    return report_of


@pytest.fixture
def show(page, report_of):
    def show(simulation, tab=None):
        page.goto(report_of(simulation))
        if tab:
            page.click("[role=tab]", tab)
        return page

    return show
