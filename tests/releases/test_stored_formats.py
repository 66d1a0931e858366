"""What a release stored must open in every later one.

Each archive holds small simulated grids, a data folder, and the answers that its release gave.
Add one when a release changes a format, and never rewrite one.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import q3dist
from q3dist.grid.status import GridStatus
from q3dist.lookup.answer import CriticalValue
from q3dist.null.distribution import NullDistribution
from q3dist.service.settings import read_settings
from q3dist.service.state import Service

STUDY = {"items": 5, "n": 150, "categories": 2, "targeting": 0}


@pytest.fixture(
    autouse=True, params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda p: p.stem
)
def unpacked(request, home, tmp_path, monkeypatch):
    shutil.unpack_archive(request.param, tmp_path)
    monkeypatch.setenv("Q3DIST_HOME", str(tmp_path / "home"))


def test_a_releases_files_give_its_answers(tmp_path):
    answers = json.loads((tmp_path / "answers.json").read_text())
    from_grid = q3dist.critical_value(**STUDY, grid=tmp_path / "grid.zarr")
    assert (from_grid.source, from_grid.value) == ("interpolated", pytest.approx(answers["grid"]))
    stored = q3dist.critical_value(**STUDY, grid=False, replicates=500)
    assert (stored.source, stored.value) == ("stored", answers["stored"])
    for program, value in answers.get("published", {}).items():
        grids = list(tmp_path.glob("*.zip"))
        found = q3dist.critical_value(**STUDY, program=program, grid=grids, tolerance=0.2)
        assert (found.source, found.value) == ("interpolated", pytest.approx(value))


def test_they_never_answer_for_another_method(tmp_path):
    asked = STUDY | {"grid": tmp_path / "grid.zarr", "replicates": 500}
    assert q3dist.critical_value(**asked, extremes="drop").source == "simulated"


def test_the_client_reads_the_results_of_a_releases_jobs():
    results = json.loads(Path(__file__).with_name("0.1.0-jobs.json").read_text(encoding="utf-8"))
    null = NullDistribution.from_record(results["design"])
    assert null.q3_star.tolist() == results["design"]["q3_star"]
    found = CriticalValue.from_dict(results["critical_value"]).to_dict()
    kept = ("value", "p_value", "verdict", "design", "method_version")
    assert [found[name] for name in kept] == [results["critical_value"][name] for name in kept]
    assert GridStatus.from_dict(results["grid"]).to_dict() == results["grid"]


def test_an_ended_job_keeps_its_result(tmp_path):
    moment = "'2999-01-01 00:00:00.000000'"
    with closing(sqlite3.connect(tmp_path / "home" / "results.sqlite")) as old:
        old.executescript(f"""
            INSERT INTO computations (id, subject, method_version, size, status, attempts, free_at,
                created_at) VALUES ('c', 's', 1, 0, 'done', 1, {moment}, {moment});
            INSERT INTO payloads (computation_id, result) VALUES ('c', '{{"q3_max": [0.25]}}');
            INSERT INTO jobs VALUES ('j', 'c', 'design', {moment}, {moment});
        """)
    service = Service(read_settings())
    with closing(service.lookups):
        job = service.find("j")
    assert (job.status, json.loads(job.result)) == ("done", {"q3_max": [0.25]})
