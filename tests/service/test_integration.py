"""The service on PostgreSQL, S3 and a cluster over TLS, with its parts killed in mid-job."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
from infrastructure import S3, TlsCluster
from processes import Server, free_port, until

import q3dist
from q3dist.service.addresses import is_loopback

pytestmark = pytest.mark.integration

STUDY = {"items": 20, "n": 1_000, "categories": 4, "targeting": 0.5}
LONG = STUDY | {"replicates": 200_000}  # some core-seconds
EXAMPLE = Path(__file__).parents[2] / "examples" / "questionnaire.csv"

_unused_pair_sizes = itertools.count(21)


@dataclass
class Deployment:
    server: Server
    cluster: TlsCluster
    s3: S3
    settings: dict


@pytest.fixture(scope="module")
def deployment(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("deployment")
    with ExitStack() as stack:
        cluster = TlsCluster(folder)
        stack.callback(cluster.stop)
        s3 = S3(folder)
        stack.callback(s3.stop)
        settings = cluster.settings | {
            "environment": s3.variables,
            "database": postgres.new_database(),
            "store": "s3://q3dist/results",
            "token": "a-token-for-tests",
            "lease_seconds": 5,
        }
        server = Server(folder, port=free_port(), **settings)
        stack.callback(server.stop)
        cluster.wait_until_ready()
        yield Deployment(server, cluster, s3, settings)


@pytest.fixture(scope="module")
def undisturbed():
    return q3dist.simulate(**LONG).to_record()


@pytest.fixture
def long_job(deployment, undisturbed):
    """Starts a job and waits until it is under way. Returns its id, and a check of its end."""
    server = deployment.server
    # Every pair has all persons, so this makes a new computation with the same replicates.
    min_pair_n = next(_unused_pair_sizes)
    job_id = server.submit(kind="design", **LONG, min_pair_n=min_pair_n)
    server.wait_until_under_way(job_id)

    def check_end(server=server):
        job = server.ended(job_id)
        assert job["status"] == "done", job["error"]
        for name in "q3_max", "q3_star", "sparse":
            assert job["result"][name] == undisturbed[name]
        assert server.job(job_id) == job
        return job

    return job_id, check_end


def computed(*servers):
    return sum(server.log().count(": done in") for server in servers)


def test_the_client_gets_the_local_numbers(deployment):
    client = q3dist.Client(deployment.server.url, deployment.server.token)
    remote = client.analyze(EXAMPLE, replicates=999).to_dict()
    assert remote == q3dist.analyze(EXAMPLE, replicates=999).to_dict()
    found = client.critical_value(**STUDY, grid=False)
    assert found == q3dist.critical_value(**STUDY, grid=False)
    assert client.critical_value(**STUDY, grid=False).source == "stored"
    assert f"results/{found.result_id}/" in deployment.s3.listing()
    assert not deployment.server.home.exists()


def test_every_part_listens_on_loopback_only(deployment):
    cluster = deployment.cluster
    programs = [deployment.server, deployment.s3, cluster.scheduler, *cluster.workers]
    sockets = [
        each for part in programs for each in psutil.Process(part.process.pid).net_connections()
    ]
    assert all(is_loopback(each.laddr.ip) for each in sockets if each.status == "LISTEN")


def test_two_servers_share_jobs_and_grids(deployment, serve):
    servers = [deployment.server, serve(**deployment.settings)]
    until(lambda: servers[1].http.get("/readyz").json()["scheduler"] == "connected")
    job = {"kind": "parameters", "thresholds": [[-1], [0], [1]], "persons": [0, 1, -1] * 200}
    computed_before = computed(*servers)
    with ThreadPoolExecutor(50) as pool:
        ids = list(pool.map(lambda server: server.submit(**job), servers * 25))
    assert len({json.dumps(servers[0].ended(each)["result"]) for each in ids}) == 1
    assert until(lambda: computed(*servers) - computed_before) == 1

    study = {"items": 3, "n": 31, "categories": 9, "targeting": 0}
    q3dist.Client(servers[0].url, servers[0].token).build_grid(study | {"replicates": 20_000})
    assert servers[1].http.get("/v1/critical-value", params=study).json()["source"] == "grid"


def test_a_waiting_client_outlives_a_killed_server(deployment, long_job):
    server, (job_id, check_end) = deployment.server, long_job
    handle = q3dist.Client(server.url, server.token, retries=30).job(job_id)
    assert handle.status == "running"
    server.kill()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(handle.result, timeout=240)
        server.start()
        assert waiting.result().replicates == LONG["replicates"]
    assert check_end()["attempts"] == 2
    assert until(lambda: computed(server)) == 1


def test_a_stopped_server_hands_its_job_back(deployment, long_job):
    deployment.server.stop()
    deployment.server.start()
    assert long_job[1]()["attempts"] == 1


def test_a_job_survives_a_killed_worker(deployment, long_job):
    worker = deployment.cluster.workers[0]
    worker.kill()
    assert deployment.server.job(long_job[0])["status"] == "running"
    long_job[1]()
    worker.start()
    deployment.cluster.wait_until_ready()


def test_a_job_survives_a_killed_scheduler(deployment, long_job):
    cluster, server = deployment.cluster, deployment.server
    cluster.scheduler.kill()
    until(lambda: server.http.get("/readyz").json()["scheduler"] == "absent")
    accepted_meanwhile = server.submit(**STUDY, grid=False, seed=9, replicates=500)
    for worker in cluster.workers:
        worker.kill()  # they would leave by themselves, for a supervisor to restart
    for program in cluster.scheduler, *cluster.workers:
        program.start()
    assert long_job[1]()["attempts"] == 2
    assert server.ended(accepted_meanwhile)["status"] == "done"
    cluster.wait_until_ready()


def test_a_job_survives_a_restart_of_the_database(deployment, postgres, long_job):
    server, computed_before = deployment.server, computed(deployment.server)
    postgres.crash()
    try:
        outage = server.http.get(f"/v1/jobs/{long_job[0]}")
        assert (outage.status_code, outage.headers["Retry-After"]) == (503, "2")
        assert server.http.get("/healthz").status_code == 200
        until(lambda: "held up" in server.log())
    finally:
        postgres.start()
    long_job[1]()
    assert until(lambda: computed(server) - computed_before) == 1


def test_a_failing_store_is_retried_and_then_reported(deployment, serve, tmp_path):
    (tmp_path / "file").touch()
    server = serve(**deployment.cluster.settings, store=tmp_path / "file" / "x", max_attempts=2)
    job = server.ended(server.submit(kind="design", **STUDY, replicates=100))
    assert (job["status"], job["attempts"], job["bad_input"]) == ("failed", 2, False)
    assert "Not a directory" in job["error"]
