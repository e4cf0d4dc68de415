"""`budget.cpu_seconds` counts the time that cells compute, not the time that they wait."""

import pytest

import evigraph

TASK = """goal: Is it more?
code: cell.py
factors: {n: [1]}
seeds: 2
max_parallel: 1
metrics: {y: maximize}
hypotheses: [{statement: More., prediction: mean(y) > 0}]
budget: {cpu_seconds: 0.4}
"""
BURN = "import time\\nwhile time.process_time() < 0.7: pass\\n"


def start(folder, work):
    (folder / "task.yaml").write_text(TASK)
    (folder / "cell.py").write_text(
        "import subprocess, sys, time\n"
        f"def run(n, seed):\n    {work}\n    return {{'y': 100 + seed}}"
    )
    return evigraph.run(folder / "task.yaml", out=folder / "run", ray="off")


def test_waiting_costs_nothing(tmp_path):
    run = start(tmp_path, "time.sleep(0.5)")
    assert run.status == "ready"
    assert 0 < run.state.spent.cpu_seconds < 0.4


@pytest.mark.parametrize(
    "work",
    [
        f"exec('{BURN}')",
        f"subprocess.run([sys.executable, '-c', '{BURN}'])",
        f"subprocess.Popen([sys.executable, '-c', '{BURN}print(flush=True); time.sleep(99)'], "
        "stdout=-1).stdout.readline(); time.sleep(1.5)",
    ],
    ids=["itself", "a child", "a child that it leaves running"],
)
def test_computing_pauses_the_run_until_the_limit_is_lifted(tmp_path, work):
    run = start(tmp_path, work)
    assert run.status == "incomplete" and "resume --budget cpu_seconds=N" in run.reason
    assert evigraph.resume(run, budget={"cpu_seconds": None}).status == "ready"
