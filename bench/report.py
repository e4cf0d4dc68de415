"""How long a report takes to make, to open in Chromium, and to answer a click.

python -m bench.report [EVENTS]
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import evigraph
from evigraph.viewer.report import report_html
from evigraph_events import catalogue as c
from evigraph_events.effects import ModelAnswered, ModelCallRequested, Prompt
from evigraph_events.task import Budget
from tests.support import papers
from tests.support.browser import browser_page
from tests.support.simulations import cell, own_code

PAINTED = (
    "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
)
CLICK = f"""async selector => {{
    const began = performance.now();
    document.querySelector(selector)?.click();
    return await {PAINTED} - began;
}}"""
CLICKS = ["#tab-paper", ".traced.claim", "#tab-graph", "[aria-label='Previous event']"]
CLICKS += ["#tab-results", "[aria-label='Last page']", "#tab-calls", "#tab-log"]


def small(_):
    return own_code().run(cell)


def many_cells(events):
    """A grid of 1,000 conditions."""
    added = {"method": [f"m{n}" for n in range(47)], "dataset": [f"d{n}" for n in range(18)]}
    factors = {name: (*levels, *added[name]) for name, levels in papers.FACTORS.items()}
    return papers.finished(
        lambda *key: {metric: 0.5 + papers.noise(*key) for metric in papers.METRICS},
        design={"factors": factors, "seeds": tuple(range(events // 1000))},
    )


def many_calls(events):
    """Each prompt and reply is one of a thousand, to keep the benchmark's own blobs few."""
    run = own_code(budget=Budget(model_calls=events))
    run.append(c.AnalysisRequested())
    prompts = [run.blobs.put_value(Prompt("", f"{n} " * 1000, {})) for n in range(1000)]
    replies = [run.blobs.put(json.dumps({"reply": n}).encode()) for n in range(1000)]
    for n in range(events // 2):
        run.append(ModelCallRequested(f"call{n}", "analyzer", prompts[n % 1000], 4000, 100))
        run.append(ModelAnswered(f"call{n}", "scripted", replies[n % 1000], 1000, 10, 0.001, 1.0))
    return run.run(cell)


def main():
    events = int(sys.argv[1]) if sys.argv[1:] else 100_000
    print("run          events  make (ms)     MB  open (ms)  slowest click (ms)")
    with tempfile.TemporaryDirectory() as scratch, browser_page("chromium") as page:
        page.resize(1300, 900)
        for build in (small, many_cells, many_calls):
            run = evigraph.open(build(events).save(Path(scratch, build.__name__)))
            assert run.status == "ready", run.reason
            report_html(run)  # At the end of a run, the imports have been paid for.
            began = time.process_time()
            html = report_html(run)
            made = 1000 * (time.process_time() - began)
            (path := run.folder / "report.html").write_text(html, encoding="utf-8")
            page.goto(path.as_uri())
            opened = page.run(f"() => {PAINTED}")
            slowest = max((page.run(CLICK, selector), selector) for selector in CLICKS)
            print(
                f"{build.__name__:<11} {run.state.events:>7} {made:>10.0f} {len(html) / 1e6:>6.1f} "
                f"{opened:>10.0f}  {slowest[0]:.0f} ({slowest[1]})"
            )


if __name__ == "__main__":
    main()
