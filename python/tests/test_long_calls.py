"""Threads, forks and Ctrl-C."""

import multiprocessing
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cosym
import pytest

# It never runs out of events.
ENDLESS = {
    "nodes": {"Lamp": {"on": False}},
    "start": [{"times": 1, "create": "(l:Lamp)"}],
    "rules": {"flip": {"when": "(l:Lamp)", "set": {"l.on": "!l.on"}, "delay": "exponential(1)"}},
}


def draw(seed):
    return cosym.generate("ws", nodes=200, p=0.5, seed=seed)


def interrupt(work, after=0.6):
    """Presses Ctrl-C from another thread, which can run only if `work` has let go of the lock."""
    # A shell's background job starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(after, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        work()


def assert_all_work_ends():
    """Work that went on would use a core for as long as this waits."""
    for _ in range(50):
        before = time.process_time()
        time.sleep(0.2)
        if time.process_time() - before < 0.01:
            return
    pytest.fail("the work goes on")


def test_threads_get_what_one_thread_would():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(draw, range(40))) == [draw(seed) for seed in range(40)]


def test_commands_in_threads_keep_their_own_limits():
    def nodes(number):
        limit = {"graph-size": [50, 5000][number % 2]}
        try:
            return cosym.run("generate", "ws", nodes=100, limit=limit, out=f"{number}.csv")["nodes"]
        except cosym.Error:
            return None

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(nodes, range(12))) == [None, 100] * 6


def test_a_forked_process_can_call_too():
    here = [draw(seed) for seed in range(4)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(draw, range(4)).get(timeout=60) == here


def test_ctrl_c_stops_a_function_that_has_shown_its_progress(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    interrupt(lambda: cosym.simulate(cosym.rules(ENDLESS), time=1e12), after=1.5)
    assert "simulating: 0%" in capsys.readouterr().err
    assert_all_work_ends()
    assert draw(1).node_count() == 200


def test_ctrl_c_stops_a_script_and_frees_its_folder():
    script = 'fn parameters() { [flag("end", false, "")] }\nwrite("text", out_path("a.txt"));'
    Path("own.rhai").write_text(script + "while !args.end {}")
    interrupt(lambda: cosym.run("own.rhai"))
    assert_all_work_ends()
    assert not Path("own-out/a.txt").exists()
    cosym.run("own.rhai", end=True)
    assert Path("own-out/a.txt").read_text() == "text"
