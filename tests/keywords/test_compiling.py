import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numba

from recommender.keywords import compiling
from recommender.keywords.compiling import compiling_ahead
from recommender.numeric.work import Work


def compile_a_search_kernel():
    def double(number):
        return 2 * number

    double.__module__ = "recommender.mining.concepts.closures"
    assert numba.njit(double)(2) == 4


def test_a_second_process_rehearses_only_when_the_search_is_compiled(monkeypatch, tmp_path):
    started, steps, start = [], [], subprocess.Popen

    def record(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", record)
    with compiling_ahead(Work(2)):
        pass
    with compiling_ahead(Work(1)):
        compile_a_search_kernel()
    assert not started

    # Another thread would wait for ever for the compiler's lock, which this one holds meanwhile.
    monkeypatch.delattr(Work, "_on_threads")
    with compiling_ahead(Work(2, lambda step, done, total: steps.append(step))):
        compile_a_search_kernel()
        compile_a_search_kernel()
    assert [(process.args[-1], process.returncode) for process in started] == [
        (compiling.__name__, 0)
    ]
    assert steps[0] == "Compiling the search, part 1"
    assert not list(tmp_path.iterdir())


def test_a_process_that_another_stage_is_just_starting_is_waited_for(monkeypatch):
    started, is_starting, start = [], threading.Event(), subprocess.Popen

    def start_slowly(*_arguments, **_options):
        is_starting.set()
        time.sleep(0.2)
        started.append(start([sys.executable, "-c", ""]))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", start_slowly)
    with ThreadPoolExecutor(1) as pool, compiling_ahead(Work(2)):
        pool.submit(compile_a_search_kernel)
        is_starting.wait(30)
    assert [process.returncode for process in started] == [0]
