import itertools

import psutil
import pytest

from evigraph_sandbox import memory
from evigraph_sandbox.cell import Limits, SandboxError
from tests.support.sandboxed import run_cell

MIB = 2**20
WAIT = "\nimport time; time.sleep(60)"


@pytest.mark.parametrize(
    ("body", "limits", "said"),
    [
        (WAIT, Limits(seconds=0.3), "ran past 0.3 s"),
        ("os.close(1); os.close(2)" + WAIT, Limits(seconds=0.3), "cell_seconds"),
        (f"held = b'x' * {200 * MIB}" + WAIT, Limits(memory=100 * MIB), "out of memory"),
        (f"return len(b'x' * {120 * MIB})", Limits(memory=100 * MIB), "out of memory"),
        (
            f"os.fork(); os.fork(); held = b'x' * {40 * MIB}" + WAIT,
            Limits(memory=100 * MIB),
            "out of memory",
        ),
        ("for _ in range(4): os.fork()" + WAIT, Limits(processes=8), "more than 8 processes"),
        ("while True: print('x' * 999)", Limits(output=MIB), "printed more than"),
    ],
)
def test_a_cell_past_a_limit_fails_and_says_which(body, limits, said):
    assert said in run_cell(body, limits=limits)


@pytest.mark.parametrize(
    "body",
    [
        f"open('a', 'wb').write(bytes({2 * MIB}))",
        f"for n in range(9): open(str(n), 'wb').write(bytes({MIB // 2}))" + WAIT,
        f"os.system('head -c {2 * MIB} /dev/zero > a 2> /dev/null'); raise ValueError('not saved')",
        "raise OSError(122, os.strerror(122))",
    ],
    ids=["one file", "many files", "in other words", "quota"],
)
def test_a_cell_that_has_no_room_has_not_failed(body):
    with pytest.raises(SandboxError, match="the disk is too full"):
        run_cell(body, limits=Limits(disk=MIB))


@pytest.mark.parametrize(
    "save",
    [
        "with tempfile.TemporaryDirectory() as d: numpy.save(d + '/w', numpy.ones(SIZE, 'u1'))",
        "with tempfile.TemporaryFile() as file: numpy.ones(SIZE, 'u1').tofile(file)",
        "assert not os.system('exec 2>&-;mkdir d;trap \"rm -r d\" 0;head -c SIZE /dev/zero >d/a')",
        "assert not os.system('exec 2>&-; head -c SIZE /dev/zero > a; s=$?; : > a; exit $s')",
        "assert not os.system('exec 2>&-; head -c SIZE /dev/zero >a; s=$?; :>b; mv b a; exit $s')",
        "assert not os.system('exec 2>&- 3> a; rm a; head -c SIZE /dev/zero >&3')",
        "assert not os.system('exec 2>&-; truncate -s SIZE a')",
    ],
    ids=["temporary folder", "no name", "removed", "emptied", "replaced", "closed", "sized"],
)
def test_a_save_that_is_cleared_up_has_not_failed_for_lack_of_room(save):
    body, limits = "import numpy, tempfile\n" + save, Limits(disk=MIB)
    with pytest.raises(SandboxError, match="the disk is too full"):
        run_cell(body.replace("SIZE", str(2 * MIB)), limits=limits)
    fitting = f"{body}\n".replace("SIZE", str(MIB // 2)) * 4
    assert "diverged" in run_cell(fitting + "raise ValueError('diverged')", limits=limits)


@pytest.mark.parametrize(
    "body", ["os.kill(os.getpid(), 9)", "raise OSError('a worker of the pool died')"]
)
def test_a_cell_that_the_kernel_ends_within_its_limit_has_not_failed(body, monkeypatch):
    assert isinstance(run_cell(body), str)
    monkeypatch.setattr(memory, "kills", itertools.count().__next__)
    with pytest.raises(SandboxError, match="memory ran out while a cell was within its limit"):
        run_cell(body)
    assert run_cell("return 1") == 1
    assert "out of memory" in run_cell(f"b'x' * {120 * MIB}", limits=Limits(memory=100 * MIB))


def test_memory_is_read_as_the_kernel_writes_it(tmp_path, monkeypatch):
    for name, text in {"v2": "max\n", "v1": "4096\n", "vmstat": "pgfault 9\noom_kill 3\n"}.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "CONTAINER_LIMITS", [tmp_path / x for x in ("v2", "v1", "none")])
    monkeypatch.setattr(memory, "COUNTERS", tmp_path / "vmstat")
    assert (memory.total(), memory.kills()) == (4096, 3)


def test_workers_that_share_memory_are_charged_for_it_once():
    body = f"""
        import time
        held = b'x' * {50 * MIB}
        for _ in range(4):
            if not os.fork():
                time.sleep(60)
        time.sleep(0.6)
        return 1
    """
    assert run_cell(body, limits=Limits(memory=150 * MIB)) == 1


def test_memory_is_held_to_its_limit_where_the_exact_reading_is_denied(monkeypatch):
    def denied(process):
        raise psutil.AccessDenied(process.pid)

    monkeypatch.setattr(psutil.Process, "memory_full_info", denied)
    body = f"os.fork(); os.fork(); held = b'x' * {40 * MIB}" + WAIT
    assert "out of memory" in run_cell(body, limits=Limits(memory=100 * MIB))


def test_a_crash_is_named():
    assert "signal 11" in run_cell("import ctypes; ctypes.string_at(0)")


@pytest.mark.parametrize("cpus", [1, 2])
def test_libraries_get_as_many_threads_as_the_cell_has_cpus(cpus):
    body = "import numpy, threadpoolctl; return threadpoolctl.threadpool_info()[0]['num_threads']"
    assert run_cell(body, cpus=cpus, preload=("numpy",)) == cpus
