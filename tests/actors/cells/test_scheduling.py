import itertools
import json

import psutil
from hypothesis import given
from hypothesis import strategies as st

from evigraph_actors.effects.cells.ordering import LongestFirst
from tests.support.cells import Grid

SPAN = """
    import time
    def run(x, seed):
        start = time.time()
        time.sleep(0.02)
        return {"y": start, "end": time.time()}
"""


def in_order_of_start(cells):
    """Asserts on the way that no two overlapped."""
    cells = sorted(cells, key=lambda cell: cell.outcome.rows[0]["y"])
    for earlier, later in itertools.pairwise(cell.outcome.rows[0] for cell in cells):
        assert earlier["end"] <= later["y"]
    return [cell.index for cell in cells]


def test_max_parallel_is_kept(host):
    assert len(in_order_of_start(Grid(SPAN, seeds=8, max_parallel=1).run(host))) == 8


def test_timings_run_alone_and_shuffled_within_each_seed(host):
    order = in_order_of_start(Grid(SPAN, levels=range(8), seeds=2, timing=True).run(host))
    assert [index % 2 for index in order] == [0] * 8 + [1] * 8
    assert order not in (sorted(order, key=lambda i: (i % 2, sign * i)) for sign in (1, -1))


def test_a_timing_is_warmed_up_but_keeps_no_memo_or_checkpoint(host, tmp_path):
    code = """
        import sys, memo
        def run(x, seed, out):
            sys.calls = getattr(sys, "calls", 0) + 1
            memo.seen.append(seed)
            found = [sys.calls, len(memo.seen), (out / "checkpoint").exists()]
            (out / "checkpoint").touch()
            return {"y": repr(found), "usd": 1}
    """
    grid = Grid(code, files={"memo.py": "seen = []"}, timing=True)
    for _ in range(2):
        (cell,) = grid.run(host, work=tmp_path)
        assert (cell.outcome.rows, cell.usd) == (({"y": "[2, 1, False]"},), 2)


def test_a_timed_command_is_warmed_up_once_for_each_condition(host):
    grid = Grid(command=f"echo '{json.dumps({'y': 1, 'usd': 1})}'", seeds=3, timing=True)
    assert [cell.usd for cell in grid.run(host)] == [2, 1, 1]


def test_a_lost_worker_costs_only_its_running_cell(host, tmp_path):
    code = """
        import os, time
        def run(x, seed, out):
            if not (out / "tried").exists():
                (out / "tried").touch()
                print(os.getppid())
                time.sleep(60)
            return {"y": 1}
    """
    cells = Grid(code).start(host, work=tmp_path)
    while not (warm := "".join(log.read_text() for log in tmp_path.glob("*/*/output.log"))):
        next(cells)
    (process,) = (child for child in psutil.Process().children() if child.pid == int(warm))
    process.kill()
    assert [cell.outcome.rows for group in cells for cell in group] == [({"y": 1},)]


def test_long_conditions_go_first_and_tiny_cells_go_together():
    order = LongestFirst(range(300), seeds=100, slots=2, batched=True)
    assert [order.take() for _ in range(3)] == [[0], [100], [200]]
    for index, seconds in ((0, 0.001), (100, 1), (200, 5)):
        order.took(index, seconds)
    assert [order.take() for _ in range(198)] == [[i] for i in (*range(201, 300), *range(101, 200))]
    assert len(order.take()) > 20


@given(st.sets(st.integers(0, 60)), st.integers(1, 9), st.randoms(use_true_random=False))
def test_each_cell_is_handed_out_until_it_has_run_once(indices, seeds, random):
    order, ran = LongestFirst(indices, seeds, slots=1, batched=True), []
    while order:
        batch = order.take()
        started = random.randint(1, len(batch))
        order.put_back(batch[started:])
        for index in batch[:started]:
            order.took(index, random.choice([0.001, 0.1, 9]))
            ran.append(index)
    assert sorted(ran) == sorted(indices)
