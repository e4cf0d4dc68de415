"""Reading a report: its words, its layout, and what stays put while its run goes on."""

import json
import re
import threading
from contextlib import contextmanager

import pytest
from msgspec.structs import replace

import evigraph
from evigraph.testing import plant
from evigraph.viewer.report import notebook_html
from evigraph.viewer.server import Viewer
from evigraph_events.effects import ModelAnswered
from evigraph_events.log import LOG, LogWriter
from evigraph_events.task import Reference, Stated
from tests.evigraph.viewer import runs
from tests.support import papers, scripted
from tests.support.browser import BrowserError, until
from tests.support.simulations import bare_goal, building, cell, run_bare_goal

MARKUP = (
    "</script><script>alert(1)</script><!--<script><img src=x onerror=alert(2)>"
    '<a href="javascript:alert(3)">x</a> [y](javascript:alert(4)) </noscript></title>&lt;'
)
TABS = ["Summary", "Paper", "Graph", "Results", "Model calls", "Log"]
PLACE = """() => ({
    top: Math.round(scrollY),
    scrolled: [...document.querySelectorAll("body *")]
        .filter((x) => x.scrollTop || x.scrollLeft)
        .map((x) => [x.className || x.id, Math.round(x.scrollTop), Math.round(x.scrollLeft)]),
    open: [...document.querySelectorAll("details[open] > summary")].map((x) => x.textContent),
    pages: [...document.querySelectorAll(".pager span")].map((x) => x.textContent.split("–")[0]),
    inspected: document.querySelector("#inspector-title")?.textContent ?? null,
})"""
# For each number of a table that shows only in part, its text. And for each table that is cut,
# whether it says so.
CUT = """() => {
    const [numbers, signs] = [[], []];
    for (const table of document.querySelectorAll("#panel table")) {
        const scroller = table.closest(".scroll");
        if (scroller.scrollWidth <= scroller.clientWidth + 1) continue;
        const around = table.closest(".table");
        signs.push(around?.querySelector(".more").checkVisibility() ?? false);
        const edges = scroller.getBoundingClientRect();
        const left = edges.left + (around?.querySelector(".left").offsetWidth ?? 0);
        const right = edges.right - (around?.querySelector(".right").offsetWidth ?? 0);
        for (const cell of table.querySelectorAll("td.numeric")) {
            const range = new Range();
            range.selectNodeContents(cell);
            const box = range.getBoundingClientRect();
            const isCut = [left, right].some((edge) => box.left + 1 < edge && edge < box.right - 1);
            if (isCut) numbers.push(cell.textContent);
        }
    }
    return { numbers, signs };
}"""


def has_focus(page, selector):
    return page.run("(selector) => document.activeElement.matches(selector)", selector)


@contextmanager
def following(page, simulation, folder, events):
    """Opens a run as it was after some events. Yields a function that takes it further."""
    log = simulation.save(folder) / LOG
    lines = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join(lines[:events]))
    writer = LogWriter(log)

    def advance(to=None):
        nonlocal events
        with log.open("ab") as file:
            file.writelines(lines[events:to])
        events = to or len(lines)
        if not to:
            writer.close()
        page.wait_for("#masthead", f"{events} events")

    with Viewer(folder) as viewer:
        threading.Thread(target=viewer.serve_forever, args=[0.01], daemon=True).start()
        try:
            page.goto(viewer.url)
            yield advance
        finally:
            page.goto("about:blank")
            viewer.shutdown()


def test_an_update_does_not_disturb_what_is_being_typed(page, tmp_path):
    with following(page, runs.plain(), tmp_path / "run", 30) as advance:
        assert "Running at full scale" in page.text("#masthead")
        page.click("#tab-results")
        assert re.search(r"unfinished\d+ of 30 cells", page.text("#panel"))
        page.click("#filter-cells")
        page.press(*"stanwine", *["ArrowLeft"] * 4)
        advance(32)
        page.press(*"dard")
        advance()
        page.press(" ")
        assert page.run("() => document.activeElement.value") == "standard wine"
        assert page.texts(".filtered td:first-child") == ["standard"] * 5
        assert "X1: full scale" in page.text("#panel")
        page.wait_for("#masthead .badge", "ready")


def test_an_update_changes_the_data_and_not_scrolling_focus_folds_or_paging(page, tmp_path):
    run = papers.finished(design={"seeds": tuple(range(20))}, code=runs.CODE + "# more\n" * 90)
    page.resize(420, 700)
    with following(page, run, tmp_path / "run", 100) as advance:
        page.click("#tab-results")
        page.click("summary", "Environment")
        page.click(".filtered [aria-label='Next page']")
        page.click(".traced")
        page.click("#inspector [aria-label='Next page']")
        page.click("#inspector summary", "Environment")
        page.run("""() => {
            for (const x of document.querySelectorAll(".listing, .scroll")) x.scrollTo(40, 60);
            document.querySelector(".filtered td .link").focus({ preventScroll: true });
            document.querySelector(".filtered").scrollIntoView();
            window.focused = document.activeElement;
        }""")
        page.painted()
        seen = "() => Math.round(focused.getBoundingClientRect().top)"
        before, height = page.run(PLACE), page.run(seen)
        assert before["top"] and len(before["scrolled"]) >= 4 and before["pages"] == ["26", "11"]
        advance()
        page.painted()
        assert "of 120" in page.text(".filtered .pager")
        assert "C1" in page.text("#inspector")
        assert page.run("() => document.activeElement === focused")
        # What grows above moves the offsets, so that what is being read stays where it is.
        after = page.run(PLACE)
        for place in (before, after):
            place["top"] = None
            place["scrolled"] = [each for each in place["scrolled"] if each[0] != "inspector"]
        assert after == before
        assert abs(page.run(seen) - height) <= 1


def test_a_paper_that_arrives_does_not_take_the_place_of_the_summary(page, tmp_path):
    with following(page, runs.plain(), tmp_path / "run", 30) as advance:
        advance()
        page.wait_for("[role=tab]", "Paper")
        assert page.text("[aria-selected=true]") == "Summary"


def test_a_tab_is_found_as_it_was_left(show):
    page, places = show(runs.two_rounds()), {}
    page.resize(1000, 500)
    for tab, item in [
        ("Paper", ".traced.claim"),
        ("Graph", "[data-key=C4]"),
        ("Results", "summary"),
    ]:
        page.click("[role=tab]", tab)
        page.click(f"#panel {item}", nth=-1)
        page.run("() => document.querySelector('#inspector').scrollTo(0, 150)")
        page.painted()
        places[tab] = page.run(PLACE)
    for tab, place in places.items():
        page.click("[role=tab]", tab)
        page.painted()
        assert place["top"] > 200
        assert page.run(PLACE) == place | {"top": pytest.approx(place["top"], abs=1)}


def test_the_keyboard_alone_opens_a_chain_and_moves_between_tabs(show):
    page = show(runs.plain())
    page.run("() => document.querySelector('.traced.claim').focus()")
    page.press("Enter")
    assert has_focus(page, "#inspector")
    page.press("Escape")
    assert has_focus(page, ".traced.claim") and page.texts("#inspector[hidden]")
    page.click("#tab-paper")
    page.press("ArrowRight")
    assert has_focus(page, "#tab-graph[aria-selected=true]")
    page.run("() => history.back()")
    page.wait_for("[aria-selected=true]", "Paper")


def test_the_slider_crosses_a_rollback(show):
    page, hypothesis = show(runs.rolled_back_once(), "Graph"), ".node[data-key=H1]"

    def slide(key):
        page.run("() => document.querySelector('#slider').focus()")
        page.press(key)

    assert scripted.REPAIRED["statement"] in page.text(hypothesis)
    page.click(".chips button", "Rollback")
    slide("ArrowLeft")
    assert scripted.REPAIRED["statement"] + "staged" in page.text(hypothesis)
    assert not page.texts(".node[data-key=E1]")

    slide("ArrowRight")
    assert "Rolled back to the base: no valid reply" in page.text(".caption")
    assert scripted.ASKED["statement"] in page.text(hypothesis)
    assert page.texts(".node.restored .head b") == ["H1", "E1"]
    page.click(hypothesis)
    assert "Off the gap." in page.text("#inspector")

    slide("Home")
    assert not page.texts(".node")


def test_verdicts_have_the_papers_words(show):
    read_all = """() => {
        const texts = [document.querySelector("#panel:not(:has(.paper))")?.textContent];
        for (const mark of document.querySelectorAll(".node, .verdicts .link, .traced.claim")) {
            mark.click();
            texts.push(document.querySelector("#inspector").textContent);
        }
        return texts.join(" ");
    }"""
    overstated = run_bare_goal(dispatch=building(lambda x: plant(x, "UNSUPPORTED_CLAIM", "H1")[0]))
    text = ""
    for run in (runs.plain(), overstated):
        page = show(run)
        for tab in ["Summary", "Paper", "Log", "Graph"]:
            page.click("[role=tab]", tab)
            text += page.run(read_all)
    page.click(".chips button", "Repair")
    text += page.run(read_all)
    assert all(x in text for x in ("contradicted", "inconclusive", "Weak root: a claim that"))
    assert not re.findall(r"(?i)unsupported|mixed|not_assessable", text)


def test_code_in_a_reply_keeps_its_lines(show):
    fenced = f"Here it is:\n```json\n{json.dumps(scripted.program(scripted.CODE))}\n```"
    for run in (runs.two_rounds(), run_bare_goal(ProgramStep=[fenced])):
        page = show(run, "Model calls")
        page.click("#panel .link", "experimenter")
        assert page.texts("[data-key=Reply] pre") == [scripted.CODE]


def test_a_route_and_a_quotient_are_not_taken_for_folders(show):
    code = 'post("/api/v1/predict")\nshare = n /k/2\n'
    page = show(papers.finished(code=code, goal="Is /api/v1/predict faster?"), "Results")
    assert page.text("h1") == "Is /api/v1/predict faster?"
    assert page.text(".listing") == code


def test_markup_in_a_goal_a_title_a_hypothesis_and_code_stays_text(show):
    work = Reference("key", f"Title {MARKUP}", "bibliography", url="javascript:alert(5)")
    stated = Stated("constructor", f"It {MARKUP}", papers.HYPOTHESES[0].prediction)
    given = {"bibliography": (work,), "hypotheses": (stated,), "code": f"# {MARKUP}"}
    page = show(papers.finished(goal=f"Goal {MARKUP}", **given))
    assert page.text("h1") == f"Goal {MARKUP}"
    assert f"Title {MARKUP}" in page.text(".references")
    page.click(".traced.claim")
    assert f"It {MARKUP}" in page.text("[aria-label=Prediction]")
    assert f"# {MARKUP}" in page.text("[aria-label=Code]")
    for tab in TABS:
        page.click("[role=tab]", tab)
        assert len(page.texts("a, img:not(.drawing > *), script")) == 2


def test_markup_in_a_reply_stays_text(show):
    page = show(run_bare_goal(StudyPlan=[MARKUP, {MARKUP: [MARKUP]}]), "Model calls")
    for call, shown in enumerate([MARKUP, f"{MARKUP} {MARKUP}"]):
        page.click("#panel .link", "analyzer", call)
        assert page.texts("[data-key=Reply] > :is(pre, .reply)") == [shown]
        assert not page.texts("a, img")


def test_the_policy_refuses_requests_and_markup_from_strings(show):
    page = show(runs.plain())
    assert page.run("() => fetch('data:,x').then(() => 'fetched', () => 'refused')") == "refused"
    with pytest.raises(BrowserError, match=r"TrustedHTML|Sink type mismatch"):
        page.run("() => { document.body.innerHTML = '<b>' }")
    page.painted()
    page.faults.clear()


def test_a_cost_that_is_unknown_is_not_shown_as_zero(show):
    run = bare_goal()
    append = run.append
    run.append = lambda *batch: append(
        *(replace(b, usd=None) if isinstance(b, ModelAnswered) else b for b in batch)
    )
    page = show(run.run(cell, scripted.simulated()), "Model calls")
    assert page.texts("td:last-child") == ["unknown"] * run.state.spent.model_calls
    assert "$" not in page.run("() => document.body.innerText")


def test_a_large_grid_is_drawn_a_page_at_a_time(show):
    page = show(papers.finished(design={"seeds": tuple(range(500))}), "Results")
    page.click("[aria-label='Last page']")
    assert "2,976–3,000 of 3,000" in page.text(".pager")
    assert page.run("() => document.querySelectorAll('*').length") < 1500


def test_on_a_phone_no_tab_is_too_wide_and_no_number_is_cut(show):
    page, signs = show(runs.rolled_back_once()), []
    page.resize(360, 700)
    for tab in TABS:
        page.click("[role=tab]", tab)
        assert page.run("() => document.documentElement.scrollWidth") <= 360, tab
        for left in (0, 25, 50):
            page.run(
                "(x) => document.querySelectorAll('.scroll').forEach((y) => y.scrollTo(x, 0))", left
            )
            page.painted()
            cut = page.run(CUT)
            assert not cut["numbers"], tab
            signs += cut["signs"]
    assert signs and all(signs)
    page.resize(1300, 900)
    until(lambda: not page.texts("[data-cut]"))


def test_a_notebook_shows_the_verdicts_and_a_working_report(page, tmp_path):
    run = evigraph.open(papers.finished(goal=MARKUP).save(tmp_path / "run"))
    (path := tmp_path / "notebook.html").write_text(
        f'<meta charset="utf-8">{notebook_html(run)}', encoding="utf-8"
    )
    page.goto(path.as_uri())
    assert page.texts("p")[0] == MARKUP
    assert "H2 contradicted" in page.texts("li")[1]
    count = """(tab, selector) => {
        document.querySelector(tab).click();
        return document.querySelectorAll(selector).length;
    }"""
    assert page.run(count, "#tab-graph", ".node", context=page.frame()) == 14
    assert page.run(count, "#tab-results", ".plot", context=page.frame()) == 2
