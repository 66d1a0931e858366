"""The record of jobs, on SQLite and on PostgreSQL."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from processes import until

from q3dist.db import job_tables
from q3dist.db.database import Database
from q3dist.db.job_records import Order
from q3dist.db.jobs import JobStore, QueueFull
from q3dist.execution.errors import Unavailable

ALL_SIZES = range(5)
PRIVATE = "counts-that-are-not-anonymous"


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.integration)])
def database(request, tmp_path):
    url = f"sqlite:///{tmp_path}/jobs.sqlite"
    if request.param == "postgres":
        url = request.getfixturevalue("postgres").new_database()
    with closing(Database(url)) as opened:
        yield opened


def store(database, **changed):
    usual = {"max_queue": 100, "max_attempts": 3, "lease_seconds": 600, "keep_seconds": 600}
    return JobStore(database, **usual | {"max_bytes": 10**7} | changed)


def order(key="a", subject=None, size=0):
    return Order("bootstrap", key, subject or key, size, PRIVATE)


def rows(database, table):
    with database.read() as connection:
        return connection.execute(table.select()).all()


def test_the_migrations_make_the_declared_tables(database):
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), job_tables.metadata) == []


def test_simultaneous_identical_orders_share_one_computation(database):
    jobs = store(database)
    with ThreadPoolExecutor(10) as pool:
        accepted = list(pool.map(jobs.submit, [order()] * 50))
    assert len({job.id for job in accepted}) == 50
    attempt = jobs.claim(ALL_SIZES)
    assert jobs.claim(ALL_SIZES) is None
    assert jobs.finish(attempt, "7")
    assert {jobs.find(job.id).result for job in accepted} == {"7"}
    assert jobs.submit(order()).result == "7"


def test_competing_servers_claim_each_computation_once(database):
    jobs = store(database)
    for number in range(30):
        jobs.submit(order(str(number)))
    with ThreadPoolExecutor(6) as pool:
        claims = list(pool.map(lambda _: store(database).claim(ALL_SIZES), range(40)))
    claimed = [attempt.computation_id for attempt in claims if attempt]
    assert len(claimed) == len(set(claimed)) == 30


def test_only_the_latest_attempt_can_end_a_job(database):
    job = store(database).submit(order())
    stale = store(database, lease_seconds=0).claim(ALL_SIZES)
    jobs = store(database)
    assert jobs.claim(ALL_SIZES, [stale.computation_id]) is None  # not from oneself
    current = jobs.claim(ALL_SIZES)
    assert not jobs.renew(stale, None, 0)
    assert not jobs.finish(stale, "1")
    assert not jobs.fail(stale, "late", retry=False)
    assert not jobs.hand_back(stale, 0)
    assert jobs.finish(current, "2")
    assert not jobs.finish(current, "3")
    ended = jobs.find(job.id)
    assert (ended.status, ended.result, ended.attempts, ended.error) == ("done", "2", 2, None)


def test_a_job_that_keeps_killing_its_server_is_given_up(database):
    jobs = store(database, lease_seconds=0)
    job = jobs.submit(order())
    assert [jobs.claim(ALL_SIZES).number for _ in range(3)] == [1, 2, 3]
    assert jobs.claim(ALL_SIZES) is None
    assert jobs.find(job.id).status == "failed"
    assert "server that ran this job stopped" in jobs.find(job.id).error


def test_failures_are_retried_after_a_pause_and_then_reported(database):
    jobs = store(database, max_attempts=2)
    job = jobs.submit(order())
    attempt, began = jobs.claim(ALL_SIZES), time.monotonic()
    jobs.fail(attempt, "disk full")
    attempt = until(lambda: jobs.claim(ALL_SIZES))
    assert time.monotonic() - began > 0.9
    jobs.fail(attempt, "disk still full")
    assert jobs.find(job.id).error == "Gave up after attempt 2. disk still full"
    assert jobs.submit(order()).status == "queued"  # a failure is not shared with later requests


def test_handing_back_uses_up_no_attempt(database):
    jobs = store(database, max_attempts=1)
    jobs.submit(order())
    jobs.hand_back(jobs.claim([0]), size=2)
    assert jobs.claim([0, 1]) is None
    assert jobs.claim([2]).number == 1


def test_cancelling_detaches_only_that_requester(database):
    jobs = store(database)
    first, second = jobs.submit(order()), jobs.submit(order())
    attempt = jobs.claim(ALL_SIZES)
    assert [jobs.cancel(first.id).status for _ in range(2)] == ["cancelled"] * 2
    assert jobs.renew(attempt, None, 0)
    assert jobs.find(second.id).status == "running"
    jobs.cancel(second.id)
    assert not jobs.renew(attempt, None, 0)
    assert rows(database, job_tables.payloads) == []


def test_a_request_is_erased_when_its_job_ends(database, tmp_path):
    jobs = store(database)
    job = jobs.submit(order())
    jobs.finish(jobs.claim(ALL_SIZES), "1")
    assert [row.request for row in rows(database, job_tables.payloads)] == [None]
    assert not any(PRIVATE.encode() in file.read_bytes() for file in tmp_path.glob("jobs.*"))
    assert jobs.cancel(job.id).status == "done"
    assert jobs.find(job.id) is None
    assert rows(database, job_tables.payloads) == []


def test_a_failed_query_does_not_repeat_the_request(database):
    jobs = store(database)
    job_tables.payloads.drop(database.engine)
    with pytest.raises(Unavailable) as failure:
        jobs.submit(order())
    assert PRIVATE not in str(failure.value)


def test_only_ended_jobs_expire(database):
    jobs = store(database, keep_seconds=0)
    done, waiting = jobs.submit(order("a")), jobs.submit(order("b"))
    jobs.finish(jobs.claim(ALL_SIZES), "1")
    jobs.expire()
    assert jobs.find(done.id) is None
    assert jobs.find(waiting.id).status == "queued"
    assert len(rows(database, job_tables.payloads)) == 1


def test_the_oldest_results_expire_early_to_keep_the_bound(database):
    jobs, ended = store(database, max_bytes=250), []
    for key, length in zip("abcd", (100, 100, 100, 900), strict=True):
        ended.append(jobs.submit(order(key)))
        jobs.finish(jobs.claim(ALL_SIZES), "1" * length)
        ended = [job for job in ended if jobs.find(job.id)]
        assert len(ended) == len(rows(database, job_tables.payloads)) == (1 if key in "ad" else 2)
    assert len(jobs.find(ended[0].id).result) == 900


def test_waiting_requests_are_bounded_by_their_bytes(database):
    jobs = store(database, max_bytes=len(PRIVATE))
    jobs.submit(order("a"))
    with pytest.raises(QueueFull):
        jobs.submit(order("b"))


def test_deleting_gives_sqlites_room_back(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/jobs.sqlite")) as database:
        jobs = store(database)
        job = jobs.submit(order())
        jobs.finish(jobs.claim(ALL_SIZES), "1" * 10**6)
        jobs.cancel(job.id)
    assert (tmp_path / "jobs.sqlite").stat().st_size < 200_000


def test_each_size_has_its_own_queue(database):
    jobs = store(database, max_queue=1)
    jobs.submit(order("big", size=3))
    with pytest.raises(QueueFull):
        jobs.submit(order("bigger", size=3))
    jobs.submit(order("big", size=3))  # joining takes no place
    jobs.submit(order("small"))
    assert jobs.claim([0]).size == 0


def test_computations_of_one_subject_take_turns(database):
    jobs = store(database)
    jobs.submit(order("alpha 0.05", "design"))
    jobs.submit(order("alpha 0.01", "design"))
    attempt = jobs.claim(ALL_SIZES)
    assert jobs.claim(ALL_SIZES) is None
    jobs.finish(attempt, "1")
    assert jobs.claim(ALL_SIZES)
