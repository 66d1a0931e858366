import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import sqlalchemy as sa
import xarray
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from q3dist import InputError
from q3dist.db.cache import ResultCache
from q3dist.db.eviction import evict_oldest
from q3dist.db.keys import ResultKey
from q3dist.db.results import ResultStore
from q3dist.db.tables import metadata
from q3dist.method import PROGRAMS, Q3Method, Sampling
from q3dist.null.design import Design
from q3dist.null.simulation import simulate_design

# So far off target that some replicates have no tested pair.
KEY = ResultKey(Design(3, 20, 2, 4.5), Q3Method(), 200, 2**63 - 1)


@pytest.fixture(scope="module")
def null():
    return simulate_design(KEY.design, KEY.method, Sampling(200, KEY.seed))


@pytest.fixture
def results():
    with closing(ResultStore()) as results:
        yield results


@pytest.mark.filterwarnings("error")
def test_a_distribution_comes_back_whole(results, null, home):
    assert results.load(KEY) is None
    results.save(KEY, null)
    assert np.isneginf(null.q3_max).any()
    assert results.load(KEY).to_record() == null.to_record()
    assert np.array_equal(xarray.open_zarr(home / "results" / KEY.id).q3_star, null.q3_star)
    (row,) = results.newest_first()
    assert row.key == KEY == ResultKey.from_dict(row.to_dict())
    assert abs(row.created_at - datetime.now(UTC)) < timedelta(minutes=5)


def test_a_key_is_the_canonical_condition_and_all_settings():
    assert replace(KEY, design=Design(3, 20, 2, -4.5, threshold_gap=0.3)).id == KEY.id
    others = [
        replace(KEY, design=Design(3, 20, 2, 4.5, person_sd=1.01)),
        replace(KEY, method=Q3Method(extremes="drop")),
        replace(KEY, replicates=201),
        replace(KEY, seed=1),
        replace(KEY, method_version=0),
    ]
    assert len({key.id for key in [KEY, *others]}) == 6


def test_every_field_of_the_method_is_in_the_key_and_the_row_but_not_the_program(results, null):
    keys = [
        replace(KEY, method=Q3Method(**{option.name: choice}))
        for option in Q3Method.options()
        if option.name not in ("program", "estimator")
        for choice in option.choices[1:]
    ]
    keys.append(replace(KEY, method=Q3Method.of(program="mirt")))
    for key in keys:
        assert results.load(key) is None
        results.save(key, null)
    assert {row.key for row in results.newest_first()} == set(keys)
    assert replace(KEY, method=Q3Method(**PROGRAMS["mirt"])).id == keys[-1].id


def test_eviction_takes_the_oldest_of_a_services_results_and_none_of_the_users(results, null):
    keys = [replace(KEY, seed=seed) for seed in range(4)]
    results.save(keys[0], null)
    with closing(ResultStore(evictable=True)) as services:
        for key in keys[1:]:
            services.save(key, null)
        evict_oldest(services, max_bytes=50_000)
    assert [results.load(key) is not None for key in keys] == [True, False, True, True]


@pytest.mark.parametrize(
    ("pragma", "advice"),
    [("query_only = ON", "readonly.*Q3DIST_HOME"), ("max_page_count = 1", "full. Make room")],
)
def test_a_read_only_or_full_database_gives_a_message(results, null, pragma, advice):
    results.close()
    sa.event.listen(results.database.engine, "connect", lambda x, _: x.execute(f"PRAGMA {pragma}"))
    with pytest.raises(InputError, match=advice):
        for seed in range(100):
            results.save(replace(KEY, seed=seed), null)


def test_a_damaged_database_gives_a_message_and_costs_no_answer(results, null, home, cli, caplog):
    results.save(KEY, null)
    results.close()
    file = home / "results.sqlite"
    file.write_bytes(file.read_bytes()[:4096].ljust(file.stat().st_size, b"\xff"))
    listed = cli("results", "list")
    assert (listed.code, "Move the file away" in listed.err) == (2, True)
    with closing(ResultCache()) as cache:
        cache.save(KEY, null)
        assert cache.load(KEY) is None
    assert caplog.text.count("will not be stored") == 1
    with pytest.raises(InputError, match="malformed"):
        ResultCache(f"sqlite:///{file}")


def test_the_id_of_a_key_never_changes():
    """Results that users have stored are found by it."""
    assert replace(KEY, method_version=1).id == "50b371bf244a8540ffe3db9748d95a23"


@pytest.mark.parametrize("harm", ["folder", "chunk", "bytes", "description"])
def test_lost_or_damaged_files_read_as_absent_until_saved_again(results, null, home, harm):
    results.save(KEY, null)
    chunk = home / "results" / KEY.id / "q3_star" / "c" / "0"
    if harm == "folder":
        shutil.rmtree(home / "results")
    elif harm == "description":
        (home / "results" / KEY.id / "zarr.json").write_bytes(b'{"attrib')
    elif harm == "chunk":
        chunk.unlink()
    else:
        chunk.write_bytes(chunk.read_bytes()[:-9])
    assert results.load(KEY) is None
    results.save(KEY, null)
    assert np.array_equal(results.load(KEY).q3_star, null.q3_star)


def test_deleting_takes_the_row_and_only_its_files(results, null, home):
    other = replace(KEY, seed=1)
    results.save(KEY, null)
    results.save(other, null)
    assert [results.delete(name) for name in ("", "..", KEY.id, KEY.id)] == [0, 0, 1, 0]
    assert [path.name for path in (home / "results").iterdir()] == [other.id]


def test_threads_that_save_one_key_leave_one_row(results, null):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: results.save(KEY, null), range(12)))
    assert len(results.newest_first()) == 1
    assert results.load(KEY).replicates == 200


def test_processes_that_start_at_once_share_one_new_database(home):
    code = (
        "import alembic.command; from q3dist.db.results import ResultStore\n"
        "print(flush=True); input(); assert ResultStore().newest_first() == []"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", code], **pipes) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
        process.stdin.flush()
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [0, 0, 0]


def test_the_migrations_build_the_declared_tables(results):
    declared = {"include_name": lambda name, kind, _: kind != "table" or name in metadata.tables}
    with results.database.read() as connection:
        context = MigrationContext.configure(connection, opts=declared)
        assert compare_metadata(context, metadata) == []


def test_a_failed_transaction_leaves_nothing(results, null):
    results.save(KEY, null)
    with pytest.raises(ZeroDivisionError), results.database.write() as connection:
        connection.execute(sa.text("DELETE FROM results"))
        raise ZeroDivisionError
    assert results.find(KEY.id)


def test_a_newer_database_is_refused(results):
    with results.database.write() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer q3dist"):
        ResultStore()


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("not a database " * 50)
    with pytest.raises(InputError, match="Cannot use the database"):
        ResultStore(f"sqlite:///{path}")
    assert path.read_text() == "not a database " * 50


@pytest.mark.parametrize("url", ["user:secret", "mysql://user:secret@127.0.0.1/a", "sqlite://"])
def test_a_bad_url_is_refused_without_its_password(url):
    with pytest.raises(InputError) as refused:
        ResultStore(url)
    assert "secret" not in str(refused.value)


def test_the_data_folder_may_have_any_name(tmp_path, monkeypatch, null):
    home = tmp_path / ("100% é#" if os.name == "nt" else "100% é?#")
    monkeypatch.setenv("Q3DIST_HOME", str(home))
    with closing(ResultStore()) as results:
        results.save(KEY, null)
    assert sorted(path.name for path in home.iterdir()) == ["results", "results.sqlite"]
