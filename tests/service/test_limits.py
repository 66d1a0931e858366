"""A real service holds jobs to its limits by what they really use, and says why they wait."""

import os
import signal
import sys

import pytest
from processes import Program, Server, has_ended, until

import q3dist
from q3dist.client import ServiceError

pytestmark = pytest.mark.cluster

SMALL = {"items": 5, "n": 120, "categories": 2, "targeting": 0.5}
# Half a minute of work in short tasks, which this server is made to price at nothing.
ENDLESS = {"kind": "design", "items": 12, "n": 1_000, "categories": 4, "targeting": 0}
ENDLESS |= {"replicates": 1_000_000}
UNDERPRICING = """
from q3dist.cli.main import run
from q3dist.service import lookups, work
if __name__ == "__main__":
    work.key_seconds = lookups.key_seconds = lambda key: 0.0
    run()
"""


@pytest.fixture(scope="module")
def underpricing(tmp_path_factory):
    """One thread and one place of each size, under a path prefix."""
    folder = tmp_path_factory.mktemp("server")
    (folder / "serve.py").write_text(UNDERPRICING, encoding="utf-8")
    settings = {"workers": 1, "jobs_at_once": 1, "max_job_seconds": 5, "token": "a-token-for-tests"}
    server = Server(folder, entry=[folder / "serve.py"], root_path="/lab/q3", **settings)
    server.ended(server.submit(kind="design", **SMALL | {"categories": 4}, replicates=99))
    yield server
    server.stop()


def test_an_underpriced_job_makes_way_and_is_stopped_at_the_limit(underpricing):
    endless = underpricing.submit(**ENDLESS)
    until(lambda: underpricing.job(endless)["status"] == "running")
    small = underpricing.submit(kind="design", **SMALL, replicates=99)
    until(lambda: underpricing.job(small)["status"] != "queued")
    assert underpricing.job(endless)["status"] == "running"
    assert underpricing.ended(small)["status"] == "done"
    stopped = underpricing.ended(endless)
    assert (stopped["status"], stopped["attempts"], stopped["bad_input"]) == ("failed", 1, True)
    assert "was stopped after" in stopped["error"]


def test_a_job_that_outgrows_its_size_waits_if_the_larger_one_is_full(underpricing):
    first, second = (underpricing.submit(**ENDLESS, seed=seed) for seed in (3, 4))
    underpricing.wait_for("moved to a larger queue")
    assert [underpricing.job(each)["status"] for each in (first, second)] == ["running", "queued"]
    for each in second, first:
        underpricing.http.delete(f"/v1/jobs/{each}")


def test_cancelling_leaves_the_worker_idle(underpricing):
    def spent():
        return sum(sum(each.cpu_times()[:2]) for each in underpricing.family()[1:])

    before, endless = spent(), underpricing.submit(**ENDLESS, seed=1)
    until(lambda: spent() - before > 0.5)
    underpricing.http.delete(f"/v1/jobs/{endless}")
    before = spent()
    small = underpricing.submit(kind="design", **SMALL, replicates=98)
    assert underpricing.ended(small)["status"] == "done"
    assert spent() - before < 2


def test_repeats_of_a_stored_job_add_no_copy_to_the_database(underpricing):
    client = q3dist.Client(underpricing.url, underpricing.token)
    jobs = [client.submit("simulate", **SMALL, replicates=20_000)]
    first = jobs[0].result()
    for _ in range(3):
        jobs.append(client.submit("simulate", **SMALL, replicates=20_000))
        assert jobs[-1].result().to_record() == first.to_record()
    assert (underpricing.home / "results.sqlite").stat().st_size < 200_000  # a copy has 800,000

    for folder in (underpricing.home / "results").iterdir():
        (folder / "zarr.json").unlink()
    with pytest.raises(ServiceError, match="no longer in the store"):
        jobs[0].result()


def test_the_service_works_under_a_prefix_that_a_proxy_passes_or_strips(underpricing):
    http, origin = underpricing.http, underpricing.url.removesuffix("/lab/q3")
    assert http.get(f"{origin}/lab/q3?items=5").headers["Location"] == "/lab/q3/?items=5"
    for base in underpricing.url, origin:
        assert "<html" in http.get(f"{base}/").text
        asked = {"url": f"{base}/v1/critical-value", "params": SMALL | {"grid": False}}
        assert http.get(**asked, headers={"Authorization": ""}).status_code == 401
        accepted = http.post(f"{base}/v1/jobs", json=SMALL)
        assert http.get(origin + accepted.headers["Location"]).json()["id"] == accepted.json()["id"]
        assert accepted.headers["Location"].startswith("/lab/q3/v1/jobs/")


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_ends_a_busy_server_and_its_workers_in_good_order(underpricing):
    endless = underpricing.submit(**ENDLESS, seed=2)
    until(lambda: underpricing.job(endless)["status"] == "running")
    family = underpricing.family()
    for member in family:
        member.send_signal(signal.SIGINT)
    until(lambda: all(map(has_ended, family)))
    assert "Traceback" not in underpricing.log()


def test_a_local_cluster_that_never_starts_fails_its_jobs_with_the_cause(serve):
    broken = {"DASK_DISTRIBUTED__WORKER__MULTIPROCESSING_METHOD": "no-such-method"}
    server = serve(environment=broken, start_seconds=0.5)
    server.wait_for("Jobs cannot run")
    with pytest.raises(ServiceError, match=r"workers did not start.*failed to start"):
        q3dist.Client(server.url).simulate(**SMALL)
    assert q3dist.Client(server.url).critical_value(**SMALL).source == "interpolated"


@pytest.fixture
def older_cluster(tmp_path):
    script = (
        "import sys, time; from distributed import LocalCluster\n"
        "sys.modules['q3dist.execution.worker'] = None  # as in 0.1.0\n"
        "with LocalCluster(n_workers=int(sys.argv[1]), processes=False, protocol='tcp://',"
        " host='127.0.0.1', dashboard_address='127.0.0.1:0') as cluster:\n"
        "    print('ready at', cluster.scheduler_address, flush=True); time.sleep(600)"
    )
    return lambda workers: Program([sys.executable, "-c", script, workers], tmp_path / "log")


def test_a_worker_of_an_older_release_is_refused_and_nothing_is_stored(older_cluster, cli):
    with older_cluster(1) as old, pytest.raises(q3dist.InputError, match="older q3dist"):
        q3dist.critical_value(**SMALL, grid=False, scheduler=old.wait_for(r"ready at (.+)\n")[1])
    assert cli("results", "list", "--json").json == {"results": []}


def test_a_command_says_that_it_has_no_workers_and_that_its_scheduler_died(older_cluster, tmp_path):
    command = [
        sys.executable,
        "-m",
        "q3dist",
        "simulate",
        *(f"--{k}={x}" for k, x in SMALL.items()),
    ]
    with older_cluster(0) as empty:
        command += ["--scheduler", empty.wait_for(r"ready at (.+)\n")[1]]
        impatient = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "5s"}
        with Program(command, tmp_path / "command.log", impatient) as waiting:
            waiting.wait_for("Waiting for the Dask cluster's workers")
            empty.kill()
            assert waiting.process.wait(240) == 2
    assert "Error: The Dask cluster failed" in waiting.log()
    assert "Traceback" not in waiting.log()
