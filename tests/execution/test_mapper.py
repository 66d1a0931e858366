import subprocess
import sys
import threading
import time
from operator import neg

import pytest
from distributed import Client

from q3dist import InputError
from q3dist.execution.mapper import block_mapper
from q3dist.null.blocks import checkpoint


@pytest.fixture(scope="module")
def client():
    with Client(
        processes=False,
        protocol="tcp://",
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        set_as_default=False,
    ) as client:
        yield client


@pytest.fixture(params=["one thread", "threads", "client", "address"])
def options(request):
    if "thread" in request.param:
        return {"workers": 1 if request.param == "one thread" else 3}
    client = request.getfixturevalue("client")
    return {"scheduler": client if request.param == "client" else client.scheduler.address}


def test_results_come_in_order_with_progress(options):
    def slow_when_even(number):
        time.sleep(0.003 * (number % 2 == 0))
        return -number

    seen = []
    with block_mapper(progress=lambda *state: seen.append(state), **options) as map_blocks:
        assert list(map_blocks(slow_when_even, range(40), label="x")) == [-i for i in range(40)]
        assert list(map_blocks(neg, [], label="none")) == []
    assert seen == [("x", done, 40) for done in range(41)] + [("none", 0, 0)]


def test_a_task_is_passed_as_it_is(options):
    tasks = [(abs, -1), {"a": [1]}]
    with block_mapper(**options) as map_blocks:
        assert list(map_blocks(repr, tasks, label="x")) == list(map(repr, tasks))


def test_an_error_reaches_the_reader(options):
    with pytest.raises(ZeroDivisionError), block_mapper(**options) as map_blocks:
        list(map_blocks(lambda number: 1 / (number - 5), range(50), label="x"))


def test_threads_run_at_once():
    meeting = threading.Barrier(2, timeout=20)
    with block_mapper(workers=2) as map_blocks:
        places = list(map_blocks(lambda _: meeting.wait(), range(6), label="x"))
    assert sorted(places) == [0, 0, 0, 1, 1, 1]


def test_an_interrupted_reader_leaves_few_tasks_run_and_no_threads():
    started = []
    with pytest.raises(KeyboardInterrupt), block_mapper(workers=2) as map_blocks:
        results = map_blocks(started.append, range(1000), label="x")
        next(results)
        time.sleep(0.05)
        raise KeyboardInterrupt
    assert len(started) <= 6
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("q3dist")]


def test_leaving_stops_running_tasks_at_their_checkpoints():
    def endless_after_the_first(number):
        while number:
            checkpoint()

    with block_mapper(workers=2) as map_blocks:
        assert next(map_blocks(endless_after_the_first, range(9), label="x")) is None


def test_a_cluster_retries_a_task_that_raises(client, tmp_path):
    def fail_once(path):
        if not path.exists():
            path.touch()
            raise OSError("first try")
        return path.name

    with block_mapper(scheduler=client) as map_blocks:
        assert list(map_blocks(fail_once, [tmp_path / "a"], label="x")) == ["a"]


def test_threads_do_not_import_dask():
    code = (
        "import sys; from q3dist.execution.mapper import block_mapper\n"
        "with block_mapper(workers=2) as m: assert sum(m(abs, range(9), label='')) == 36\n"
        "assert 'dask' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("bad", [{"workers": 0}, {"scheduler": 5}, {"scheduler": "nonsense://"}])
def test_bad_options_are_refused(bad):
    with pytest.raises(InputError), block_mapper(**bad):
        pass
