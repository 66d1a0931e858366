"""The upload routes and the curve, over HTTP against a real server."""

import io
import json
import re
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest
import xlsxwriter
from processes import Server, until

import q3dist
from q3dist.errors import InputError, sentences
from q3dist.responses.reader import Upload, read_responses
from q3dist.service.uploads.fields import on_page

EXAMPLE = Path(__file__).parents[2] / "examples" / "questionnaire.csv"
LONG = {"replicates": 5_000_000}
STUDY = {"items": 6, "n": 300, "categories": 2, "targeting": 0.5}


def body(content=None, **options):
    content = EXAMPLE.read_bytes() if content is None else content
    return json.dumps({"name": "study.csv", **options}).encode() + b"\n" + content


def post(server, task, content=None, **options):
    return server.http.post(f"/v1/uploads/{task}", content=body(content, **options))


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


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    """A server with a token, tight limits, and a temporary folder of its own."""
    folder = tmp_path_factory.mktemp("strict")
    (folder / "temporary").mkdir()
    limits = {"max_body_bytes": 3_000_000, "upload_at_once": 1, "upload_core_seconds": 1000}
    started = Server(folder, {"TMPDIR": str(folder / "temporary")}, token="sesame", **limits)
    yield started
    started.stop()


def test_report_has_the_numbers_of_a_local_analysis(strict):
    testlets = {"walking": ["walk_100m", "walk_1km"], "washing": ["wash", "bathe"]}
    options = {"testlets": testlets, "replicates": 300, "seed": 7, "residuals": "standardized"}
    *progress, last = events(post(strict, "analysis", ticks={"garden": False}, **options))

    local = q3dist.analyze(EXAMPLE, items="stand_up:laundry", **options)
    text = re.sub("<[^>]*>", " ", last["report"])
    for test in local.q3_max, local.q3_star, local.clusters.test:
        assert f"{test.observed:.3f}" in text
        assert f"{test.critical_value:.3f}" in text
    assert any(event.get("total") and event["done"] == event["total"] for event in progress)


def test_nothing_of_an_upload_is_stored_or_logged(strict):
    names, *rows = rasch_table()
    # Larger than the megabyte at which a multipart parser turns to a temporary file.
    people = [[f"CANARY{number}{'x' * 12_000}", *row] for number, row in enumerate(rows)]
    content = as_csv([["id", "CANARY_item", *names[1:]], *people])
    options = {"name": "CANARY.csv", "replicates": 100}
    assert "CANARY_item" in events(post(strict, "analysis", content, **options))[-1]["report"]
    assert post(strict, "analysis", content, codes="0:1", **options).status_code == 422

    files = [path for path in strict.home.parent.rglob("*") if path.is_file()]
    assert strict.log_file in files
    assert [path for path in files if re.search(b"CANARY|sesame", path.read_bytes())] == []
    until(lambda: not upload_processes(strict), "the processes to end")


def test_busy_server_refuses_quickly_still_looks_up_and_stops_when_the_client_leaves(strict):
    with long_analysis(strict):
        (running,) = upload_processes(strict)
        refused = post(strict, "analysis")
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "10")
        assert events(post(strict, "columns"))[0]["items"] == 12
        assert strict.http.get("/v1/curve", params=STUDY).status_code == 200
    until(lambda: not running.is_running(), "the analysis to stop", seconds=10)
    with long_analysis(strict):  # its place is free again
        pass


def test_killed_process_ends_the_stream_with_an_explanation(strict):
    with long_analysis(strict) as lines:
        upload_processes(strict)[0].kill()
        assert "The work stopped" in json.loads(list(lines)[-1])["detail"]


def test_time_limit_stops_the_work(serve):
    server = serve(upload_seconds=0.01)
    response = post(server, "analysis", **LONG)
    assert response.status_code == 422
    assert "over the limit of 0.01 s" in response.json()["detail"]
    assert not upload_processes(server)


def test_size_cost_and_token_are_checked(strict):
    assert post(strict, "columns", b"0" * 3_000_001).status_code == 413
    unannounced = (b"0" * 100_000 for _ in range(31))
    assert strict.http.post("/v1/uploads/columns", content=unannounced).status_code == 413

    costly = post(strict, "analysis", as_csv(rasch_table(2000, 100)), replicates=10_000_000)
    assert costly.status_code == 422
    assert "Replicates" in costly.json()["detail"]

    stranger = {"Authorization": "Bearer wrong"}
    for path in "/v1/uploads/columns", "/v1/uploads/analysis":
        assert strict.http.post(path, content=body(), headers=stranger).status_code == 401
    assert strict.http.get("/v1/curve", params=STUDY, headers=stranger).status_code == 401


@pytest.mark.parametrize(
    ("task", "content", "options", "cause"),
    [
        ("columns", b"", {}, "study.csv is empty"),
        ("columns", b"PK\x03\x04 cut off", {}, "not a workbook"),
        ("columns", None, {"testlets": str(EXAMPLE.with_name("testlets.csv"))}, "in testlets"),
        ("analysis", None, {"testlets": {"typo": ["eat"]}}, "typo has one item"),
    ],
)
def test_bad_uploads_are_refused_with_their_cause(strict, task, content, options, cause):
    response = post(strict, task, content, **options)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_curve_has_the_grids_values_and_never_starts_a_job(serve):
    server = serve(max_queue=1)
    curve = server.http.get("/v1/curve", params=STUDY).json()
    assert curve["answer"] == q3dist.critical_value(**STUDY).to_dict()
    for point in curve["points"][-12::4]:
        local = q3dist.critical_value(**STUDY | {"n": point["n"]})
        assert (point["value"], tuple(point["range"])) == (local.value, local.range)

    off_grid = STUDY | {"targeting": 3.7, "replicates": 1_000_000}
    for n in 4000, 4001, 4002:
        curve = server.http.get("/v1/curve", params=off_grid | {"n": n}).json()
        assert curve["answer"] is None
        assert {point["value"] for point in curve["points"]} == {None}
    assert server.http.get("/v1/critical-value", params=off_grid).status_code == 202


def test_pages_allow_only_their_own_assets(strict):
    for path in "/", "/analyze":
        page = strict.http.get(path, headers={"Authorization": ""})
        policy = page.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        for asset in re.findall(r'(?:src|href)="(static/[^"]*)"', page.text):
            assert strict.http.get(asset).status_code == 200
        assert "//" not in page.text
    assert strict.http.get("/static/web.py").status_code == 404


def changed(column, value, rows=slice(1, 3)):
    table = rasch_table()
    for row in table[rows]:
        row[column] = value(row[column]) if callable(value) else value
    return as_csv(table)


def two_sheets():
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        for sheet in book.add_worksheet("Pre"), book.add_worksheet("Post"):
            for number, row in enumerate(rasch_table()):
                sheet.write_row(number, 0, row)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "options", "advice"),
    [
        (changed(0, 9), {}, "“Missing codes: 9”"),
        (changed(0, -9), {}, "“Missing codes: -9”"),
        (changed(0, 17), {"items": "A*"}, "“Code range: 0:17”"),
        (changed(0, "no idea"), {"items": "A*"}, "“Missing codes: no idea”"),
        (changed(0, 1.5), {"items": "A*"}, "“Items”"),
        (changed(2, lambda score: 3 - score, slice(1, None)), {}, "“Reverse: A3”"),
        (as_csv(rasch_table()), {"codes": "many"}, "“Code range” takes"),
        (as_csv(rasch_table()), {"sheet": "2"}, "“Sheet” is for workbooks"),
        (two_sheets(), {}, "“Sheet” for another: Post."),
    ],
    ids=range(9),
)
def test_the_readers_advice_names_the_pages_fields(content, options, advice):
    try:
        message = sentences(*read_responses(Upload("study", content), **options).warnings)
    except InputError as error:
        message = error.message
    assert advice in message.worded(on_page)
    assert "--" not in message.worded(on_page)
