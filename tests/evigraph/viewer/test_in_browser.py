import re
import statistics
import threading

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

import evigraph
from evigraph.tasks.loader import load_task
from evigraph.testing import Simulation
from evigraph.viewer.report import notebook_html
from evigraph.viewer.server import Viewer
from evigraph_actors.dispatch import run_role
from evigraph_events import catalogue as c
from evigraph_events.blobs import Blobs
from evigraph_events.effects import ModelAnswered
from evigraph_events.log import LOG, LogWriter
from evigraph_events.task import Budget, Reference, Settings, Stated
from evigraph_paper.release import provenance
from tests.support import papers, scripted, tuning
from tests.support.simulations import bare_goal, cell, run_bare_goal

CODE = "def run(method, dataset, seed):\n    return fit(method, dataset, seed)\n"
MARKUP = (
    "</script><script>alert(1)</script><!--<script><img src=x onerror=alert(2)>"
    '<a href="javascript:alert(3)">x</a> [y](javascript:alert(4)) </noscript></title>&lt;'
)
TABS = ["Summary", "Paper", "Graph", "Results", "Model calls", "Log"]


def step(page, name):
    return page.locator("#inspector").get_by_role("listitem", name=name)


def rolled_back_once():
    blocks = [c.RoleBlocked("no valid reply")]

    def turns(turn):
        *others, last = run_role(turn)
        is_it = blocks and isinstance(last, c.NodeRepaired) and last.node.id == "E1"
        return [*others, blocks.pop() if is_it else last]

    return run_bare_goal(
        dispatch=turns, Opinions=[lambda p: scripted.opinions(p, H1="Off the gap.")]
    )


def test_a_number_leads_to_its_claim_finding_cells_code_and_prediction(show):
    page = show(papers.finished(code=CODE))
    condition = {"method": "standard", "dataset": "wine"}
    values = [papers.scaling(condition, seed)["accuracy"] for seed in range(5)]
    page.get_by_role("table").get_by_role("button", name=f"{statistics.mean(values):.3f}").click()

    expect(page.locator("#inspector")).to_contain_text(papers.mean("standard", "wine"))
    expect(step(page, "Claim")).to_contain_text("C1 supported")
    expect(step(page, "Finding")).to_contain_text("5 replicates")
    expect(step(page, "Cells").locator("td:last-child")).to_have_text([f"{v:.5f}" for v in values])
    expect(step(page, "Code").locator("pre")).to_have_text(CODE)
    expect(step(page, "Prediction")).to_contain_text(papers.HYPOTHESES[0].prediction)

    step(page, "Cells").get_by_role("button", name="3").click()
    expect(page.locator("#inspector-title")).to_have_text("standard · wine · seed 3")
    expect(page.locator("#inspector")).to_contain_text(repr(values[3]))
    expect(page.locator("#inspector pre")).to_have_text(CODE)
    page.get_by_role("button", name="Back").click()
    expect(step(page, "Claim")).to_be_visible()


def test_every_traced_number_and_claim_opens_cells_and_code(show):
    run = papers.finished(papers.failing, design={"on_failure": "exclude"})
    traces = [trace for trace in provenance(run.state, run.blobs) if trace.expression]
    opened = show(run).eval_on_selector_all(
        ".paper .traced:not(.recorded)",
        """marks => marks.map(mark => {
            mark.click();
            const has = selector => document.querySelector("#inspector " + selector) !== null;
            return has("[aria-label=Cells] td") && has("[aria-label=Code] pre");
        })""",
    )
    assert opened == [True] * len(traces)


def test_the_keyboard_alone_opens_a_chain_and_moves_between_tabs(show):
    page = show(papers.finished())
    claim = page.locator(".traced.claim").first
    claim.press("Enter")
    expect(page.locator("#inspector")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#inspector")).to_be_hidden()
    expect(claim).to_be_focused()
    page.get_by_role("tab", name="Paper").press("ArrowRight")
    expect(page.get_by_role("tab", name="Graph", selected=True)).to_be_focused()
    page.go_back()
    expect(claim).to_be_visible()


def test_the_slider_crosses_a_rollback(show):
    page = show(rolled_back_once(), "Graph")
    hypothesis, slider = page.locator("[data-node=H1]"), page.get_by_role("slider")
    expect(hypothesis).to_contain_text(scripted.REPAIRED["statement"])

    page.get_by_role("button", name="Rollback").click()
    slider.press("ArrowLeft")
    expect(hypothesis).to_contain_text(scripted.REPAIRED["statement"])
    expect(hypothesis).to_contain_text("staged")
    expect(page.locator("[data-node=E1]")).to_have_count(0)

    slider.press("ArrowRight")
    expect(page.locator(".caption")).to_contain_text("Rolled back to the base: no valid reply")
    expect(hypothesis).to_contain_text(scripted.ASKED["statement"])
    expect(page.locator(".node.restored .head b")).to_have_text(["H1", "E1"])
    hypothesis.click()
    expect(page.locator("#inspector")).to_contain_text("Off the gap.")

    slider.press("Home")
    expect(page.locator(".node")).to_have_count(0)


def test_a_later_round_is_shown_from_its_plan_to_its_cells(show):
    again = [scripted.follow_up(scripted.experiment("again"))]
    page = show(run_bare_goal(budget={"rounds": 2}, FollowUpStep=again), "Graph")
    for index, node, cells in [(2, "E4", 0), (3, "C4", 1)]:
        page.get_by_role("button", name="Graph built").nth(index).click()
        page.locator(f"[data-node={node}]").click()
        expect(step(page, "Prediction")).to_be_visible()
        expect(step(page, "Cells")).to_have_count(cells)


def test_markup_in_a_goal_a_title_a_hypothesis_and_code_stays_text(show):
    work = Reference("key", f"Title {MARKUP}", "bibliography", url="javascript:alert(5)")
    stated = Stated("constructor", f"It {MARKUP}", papers.HYPOTHESES[0].prediction)
    given = {"bibliography": (work,), "hypotheses": (stated,), "code": f"# {MARKUP}"}
    page = show(papers.finished(goal=f"Goal {MARKUP}", **given))
    expect(page.locator("h1")).to_have_text(f"Goal {MARKUP}")
    expect(page.locator(".references")).to_contain_text(f"Title {MARKUP}")
    page.locator(".traced.claim").first.click()
    expect(step(page, "Prediction")).to_contain_text(f"It {MARKUP}")
    expect(step(page, "Code")).to_contain_text(f"# {MARKUP}")
    for tab in TABS:
        page.get_by_role("tab", name=tab).click()
        expect(page.locator("a, img, script")).to_have_count(2)


def test_markup_in_a_reply_stays_text(show):
    page = show(run_bare_goal(StudyPlan=[MARKUP]), "Model calls")
    page.get_by_role("button", name="analyzer").first.click()
    expect(page.locator("#inspector pre").first).to_have_text(MARKUP)
    expect(page.locator("a, img")).to_have_count(0)


def test_the_policy_refuses_requests_and_markup_from_strings(browser, show):
    # Its own page, since the fixture's takes a refusal for a fault.
    with browser.new_page() as page:
        page.goto(show(papers.finished()).url)
        assert page.evaluate("fetch('data:,x').then(() => 'fetched', () => 'refused')") == "refused"
        with pytest.raises(Exception, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b>'")


def test_a_cost_that_is_unknown_is_not_shown_as_zero(show):
    run = bare_goal()
    append = run.append
    run.append = lambda *batch: append(
        *(replace(b, usd=None) if isinstance(b, ModelAnswered) else b for b in batch)
    )
    page = show(run.run(cell, scripted.simulated()), "Model calls")
    expect(page.locator("td:last-child")).to_have_text(["unknown"] * run.state.spent.model_calls)
    assert "$" not in page.locator("body").inner_text()


def test_an_incomplete_run_says_what_blocks_it_and_what_to_do(show):
    page = show(papers.finished(papers.failing))
    expect(page.get_by_role("tab", name="Paper")).to_have_count(0)
    expect(page.locator(".obstacle h4")).to_contain_text("E1, E2, E3: execution failure")
    expect(page.locator(".obstacle")).to_contain_text("FloatingPointError: diverged")
    expect(page.locator(".obstacle li pre")).to_have_text("evigraph run TASK.yaml")
    page.get_by_role("button", name="See the failed cells").click()
    page.get_by_role("searchbox").fill("failed")
    expect(page.locator("td.wide")).to_have_text(["FloatingPointError: diverged"] * 2)


def test_a_large_grid_is_drawn_a_page_at_a_time(show):
    page = show(papers.finished(design={"seeds": tuple(range(500))}), "Results")
    page.get_by_role("button", name="Last page").click()
    expect(page.locator(".pager")).to_contain_text("2,976–3,000 of 3,000")
    assert page.locator("*").count() < 1500


def test_no_tab_is_wider_than_a_phone(show):
    page = show(rolled_back_once())
    page.set_viewport_size({"width": 360, "height": 700})
    for tab in TABS:
        page.get_by_role("tab", name=tab).click()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, tab


def test_the_view_follows_a_run_to_its_end(page, tmp_path):
    log = papers.finished().save(tmp_path / "run") / LOG
    lines = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join(lines[:20]))
    writer = LogWriter(log)
    with Viewer(log.parent) as viewer:
        threading.Thread(target=viewer.serve_forever, daemon=True).start()
        page.goto(viewer.url)
        expect(page.locator("#masthead")).to_contain_text("Running at full scale")
        page.get_by_role("tab", name="Results").click()
        expect(page.locator("#panel")).to_contain_text(re.compile(r"unfinished\d+ of 30 cells"))
        with log.open("ab") as file:
            file.writelines(lines[20:])
        writer.close()
        expect(page.locator("#masthead .badge")).to_have_text("ready", timeout=20_000)
        expect(page.locator("#panel")).to_contain_text("X1: full scale")
        viewer.shutdown()


def test_a_notebook_shows_the_verdicts_and_a_working_report(page, tmp_path):
    run = evigraph.open(papers.finished(goal=MARKUP).save(tmp_path / "run"))
    (path := tmp_path / "notebook.html").write_text(
        f'<meta charset="utf-8">{notebook_html(run)}', encoding="utf-8"
    )
    page.goto(path.as_uri())
    expect(page.locator("p").first).to_have_text(MARKUP)
    expect(page.locator("li").nth(1)).to_contain_text("H2 contradicted")
    report = page.frame_locator("iframe")
    report.get_by_role("tab", name="Graph").click()
    expect(report.locator(".node")).to_have_count(14)
    report.get_by_role("tab", name="Results").click()
    expect(report.locator(".plot")).to_have_count(2)


def test_the_paper_draws_each_conditions_mean_curve(show, tmp_path):
    for name, text in tuning.FILES.items():
        (tmp_path / name).write_text(text)
    blobs = Blobs()
    task = load_task(tmp_path / "task.yaml", blobs).task
    page = show(Simulation(task, Settings("none", Budget(), offline=True), blobs).run(tuning.cell))
    charts = page.get_by_role("img", name="Loss in nats by Epoch")
    expect(charts.locator("path")).to_have_count(2 * 2)
    expect(page.locator(".legend").first).to_have_text("steadyshaky")
