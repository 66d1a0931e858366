"""The pages' routes, over HTTP against a real server."""

import json
import re
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest
from processes import until

import q3dist

pytestmark = pytest.mark.cluster

EXAMPLE = Path(__file__).parents[2] / "examples" / "questionnaire.csv"
LONG = {"replicates": 5_000_000}
STUDY = {"items": 6, "n": 300, "categories": 2, "targeting": 0.5}


def body(content=None, name="study.csv", testlets=None, **options):
    content = EXAMPLE.read_bytes() if content is None else content
    files = [{"name": name, "size": len(content)}]
    choices = {"files": files, "options": options, "testlets": testlets or {}}
    return json.dumps(choices).encode() + b"\n" + content


def post(server, task, content=None, **choices):
    return server.http.post(f"/v1/uploads/{task}", content=body(content, **choices))


def cut_off(server, **question):
    return server.http.post("/v1/page/cut-off", json={"question": question})


def events(response):
    assert response.status_code == 200, response.text
    return [json.loads(line) for line in response.text.splitlines() if line]


def upload_processes(server):
    return [each for each in server.family() if "uploads.process" in " ".join(command_of(each))]


def command_of(process):
    try:
        return process.cmdline()
    except psutil.NoSuchProcess:
        return []


@contextmanager
def long_analysis(server):
    with server.http.stream("POST", "/v1/uploads/analysis", content=body(**LONG)) as response:
        lines = response.iter_lines()
        next(line for line in lines if '"total"' in line)
        yield lines


def rasch_table(persons=120, items=6):
    random = np.random.default_rng(1)
    trait = random.normal(0, 1.5, (persons, 1))
    scores = sum(random.logistic(size=(persons, items)) < trait + step for step in (-1, 0, 1))
    return [[f"A{item + 1}" for item in range(items)], *scores.tolist()]


def as_csv(rows):
    return "\n".join(",".join(map(str, row)) for row in rows).encode()


def test_the_report_is_that_of_a_local_analysis_and_nothing_is_stored(site, tmp_path):
    names, *rows = rasch_table()
    # Larger than the megabyte at which a multipart parser turns to a temporary file.
    people = [[f"CANARY{number}{'x' * 12_000}", *row] for number, row in enumerate(rows)]
    content = as_csv([["id", *(f"CANARY_{name}" for name in names)], *people])
    options = {"replicates": 100, "seed": 7, "program": "rumm"}
    lines = events(post(site, "analysis", content, name="CANARY.csv", **options))

    (file := tmp_path / "CANARY.csv").write_bytes(content)
    local = q3dist.analyze(file, **options).save_report(tmp_path / "report.html")
    assert [line["report"] for line in lines if "report" in line] == [local.read_text("utf-8")]
    assert any(line.get("total") and line["done"] == line["total"] for line in lines)
    assert sum("download" in line for line in lines) == 3
    assert "detail" in events(post(site, "analysis", content, codes="0:1"))[-1]

    until(lambda: not upload_processes(site), "the processes to end")
    files = [path for path in site.home.parent.rglob("*") if path.is_file()]
    assert site.log_file in files
    assert [path for path in files if re.search(b"CANARY|sesame", path.read_bytes())] == []


def test_a_busy_server_refuses_quickly_and_stops_when_the_client_leaves(site):
    with long_analysis(site), long_analysis(site) as lines:
        first, second = sorted(upload_processes(site), key=psutil.Process.create_time)
        refused = post(site, "remedies")
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "10")
        assert events(post(site, "columns"))[0]["items"] == 12
        assert cut_off(site, **STUDY).status_code == 200
        second.kill()
        assert "The work stopped" in json.loads(list(lines)[-1])["detail"]
    until(lambda: not first.is_running(), "the analysis to stop", seconds=20)


def with_a_filter_question():
    """The last item is asked only of those who did not answer 0 to the first."""
    names, *rows = rasch_table(400)
    return as_csv([names, *([*row[:-1], row[-1] if row[0] else ""] for row in rows)])


def test_computing_is_limited_whatever_path_the_analysis_takes(serve):
    server = serve(upload_core_seconds=2)
    for task in "analysis", "remedies":
        last = events(post(server, task, with_a_filter_question(), **LONG))[-1]
        assert "more than the 2 seconds of computing" in last["detail"]
        assert {"name": "replicates", "value": None} in last["parts"]


def test_the_time_limit_stops_the_work(serve):
    server = serve(upload_seconds=0.01)
    response = post(server, "analysis", **LONG)
    assert response.status_code == 422
    assert "over the limit of 0.01 s" in response.json()["detail"]
    assert not upload_processes(server)


def test_size_and_token_are_checked(site):
    assert post(site, "columns", b"0" * 3_000_001).status_code == 413
    unannounced = (b"0" * 100_000 for _ in range(31))
    assert site.http.post("/v1/uploads/columns", content=unannounced).status_code == 413
    stranger = {"Authorization": "Bearer wrong"}
    for path in "uploads/columns", "uploads/remedies", "page/cut-off", "page/power":
        assert site.http.post(f"/v1/{path}", content=body(), headers=stranger).status_code == 401


def test_the_curve_has_the_grids_values_and_never_starts_a_job(site):
    points = cut_off(site, **STUDY).json()["curve"]["points"]
    for point in points[-12::4]:
        local = q3dist.critical_value(**STUDY | {"n": point["n"]})
        assert (point["value"], tuple(point["range"])) == (local.value, local.range)

    off_grid = STUDY | {"targeting": 3.9}
    plain, judged = (cut_off(site, **off_grid, **x).json() for x in ({}, {"largest": 0.2}))
    assert plain["needs"]["job"].items() >= off_grid.items()
    assert plain["needs"]["subject"] == judged["needs"]["subject"]


def test_pages_allow_only_their_own_assets(site):
    for path in "/", "/analyze", "/plan":
        page = site.http.get(path, headers={"Authorization": ""})
        policy = page.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        for asset in re.findall(r'(?:src|href)="(static/[^"]*)"', page.text):
            assert site.http.get(asset).status_code == 200
        assert not re.search(r'//|(?:src|href)="/', page.text)  # no other site, and any prefix
    assert site.http.get("/static/web.py").status_code == 404
