import subprocess
import sys
import threading
import time
from operator import neg
from pathlib import Path

import pytest
from distributed import Client

from q3dist import InputError
from q3dist.execution.account import USAGE_TOPIC, Account
from q3dist.execution.mapper import block_mapper
from q3dist.null.blocks import at_checkpoints, checkpoint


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


@pytest.fixture(
    params=[
        "one thread",
        "threads",
        *(pytest.param(x, marks=pytest.mark.cluster) for x in ("client", "address")),
    ]
)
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


@pytest.mark.cluster
def test_a_cancelled_task_frees_its_place_even_without_a_checkpoint(client, tmp_path):
    def stuck(number):
        (tmp_path / str(number)).touch()
        while not (tmp_path / "end").exists():
            time.sleep(0.01)

    def interrupt_once_both_run():
        if len(list(tmp_path.iterdir())) >= 2:
            raise KeyboardInterrupt

    with (
        pytest.raises(KeyboardInterrupt),
        at_checkpoints(interrupt_once_both_run),
        block_mapper(scheduler=client) as map_blocks,
    ):
        list(map_blocks(stuck, range(2), label="x"))
    with block_mapper(scheduler=client) as map_blocks:
        assert list(map_blocks(neg, [1], label="x")) == [-1]
    (tmp_path / "end").touch()


@pytest.mark.cluster
def test_long_tasks_on_a_shared_cluster_let_others_pass(client, tmp_path, monkeypatch):
    def wait_for_the_other(number):
        while not (tmp_path / "passed").exists():
            time.sleep(0.01)
        return number

    def pass_them():
        with block_mapper(scheduler=client) as map_blocks:
            list(map_blocks(Path.touch, [tmp_path / "passed"], label="x"))

    def note(event):
        account.has_long_tasks |= event[1][2]

    monkeypatch.setattr("q3dist.execution.worker.LONG_SECONDS", 0.1)
    account = Account(priority=1)
    client.subscribe_topic(USAGE_TOPIC, note)
    threading.Timer(0.3, pass_them).start()
    with block_mapper(scheduler=client, account=account) as map_blocks:
        assert list(map_blocks(wait_for_the_other, range(40), label="x")) == list(range(40))
    assert account.has_long_tasks


@pytest.mark.cluster
def test_a_worker_refuses_a_task_of_another_method_version(client, monkeypatch):
    monkeypatch.setattr("q3dist.execution.cluster.RELEASE", "q3dist 9 (method version 9)")
    with (
        pytest.raises(InputError, match=r"but this is q3dist 9 .* same release"),
        block_mapper(scheduler=client) as map_blocks,
    ):
        list(map_blocks(neg, [1], label="x"))


@pytest.mark.cluster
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
