"""The HTTP API of a real `q3dist serve`, against the local calls."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from processes import has_ended, until

import q3dist
from q3dist.client import ServiceError
from q3dist.errors import Setting

pytestmark = pytest.mark.cluster

STUDY = {"items": 5, "n": 120, "categories": 2, "targeting": 0.5}
OFF_GRID = STUDY | {"grid": False}
HUGE = {"kind": "design", "items": 40, "n": 2_000, "categories": 5, "targeting": 0}


def look_up(server, **query):
    return server.http.get("/v1/critical-value", params=query)


def test_an_off_grid_lookup_is_a_job_and_then_a_stored_answer(server):
    accepted = look_up(server, **OFF_GRID, seed=1)
    assert accepted.status_code == 202
    assert accepted.headers["Location"] == f"/v1/jobs/{accepted.json()['id']}"
    local = q3dist.critical_value(**OFF_GRID, seed=1)
    assert server.ended(accepted.json()["id"])["result"] == local.to_dict()

    stored = look_up(server, **OFF_GRID, seed=1, alpha=0.01)
    assert stored.status_code == 200
    assert stored.json() == q3dist.critical_value(**OFF_GRID, seed=1, alpha=0.01).to_dict()
    assert stored.json()["source"] == "stored"


def test_a_tolerance_climbs_to_the_same_replicates_as_locally(server):
    asked = OFF_GRID | {"seed": 2, "replicates": 500, "tolerance": 0.02}
    result = server.ended(server.submit(**asked))["result"]
    assert result == q3dist.critical_value(**asked).to_dict()
    assert result["replicates"] > 500


def test_fifty_identical_requests_at_once_compute_once(server):
    job = {"kind": "parameters", "thresholds": [[-1], [0], [1]], "persons": [0, 1, -1] * 20}
    computed_before = server.log().count(": done in")
    with ThreadPoolExecutor(50) as pool:
        ids = list(pool.map(lambda _: server.submit(**job), range(50)))
    assert len(set(ids)) == 50
    assert len({json.dumps(server.ended(each)["result"]) for each in ids}) == 1
    assert until(lambda: server.log().count(": done in") - computed_before) == 1


def test_a_small_job_passes_big_ones_which_can_be_cancelled(server):
    big = [server.submit(**HUGE, replicates=200_000, seed=seed) for seed in range(3)]
    server.wait_until_under_way(big[0])
    assert server.ended(server.submit(**OFF_GRID, seed=3))["status"] == "done"
    assert [server.job(each)["status"] for each in big] == ["running", "running", "queued"]
    for each in reversed(big):
        assert server.http.delete(f"/v1/jobs/{each}").json()["status"] == "cancelled"
    until(lambda: server.log().count("nobody wants it") >= 2)
    assert server.job(big[0])["status"] == "cancelled"


def test_later_lookups_use_a_grid_extension_only_where_it_is_precise(server):
    study = {"items": 3, "n": 31, "categories": 9, "targeting": 0}
    rough = server.ended(server.submit(kind="grid", spec=study | {"replicates": 1_000}))
    assert rough["result"]["complete"]
    assert str(server.home) not in json.dumps(rough)
    assert look_up(server, **study, tolerance=0.2).json()["source"] == "grid"
    accepted = look_up(server, **study)
    assert accepted.status_code == 202
    server.http.delete(accepted.headers["Location"])

    server.ended(server.submit(kind="grid", spec=study | {"replicates": 20_000}))
    assert look_up(server, **study).json()["source"] == "grid"


def test_a_design_with_no_critical_value_fails_at_once_with_the_cause(server):
    asked = OFF_GRID | {"n": 20, "targeting": 10, "item_spread": 0, "replicates": 100}
    job = server.ended(server.submit(**asked))
    assert (job["status"], job["attempts"], job["bad_input"]) == ("failed", 1, True)
    assert "no critical value" in job["error"] == job["problem"]["detail"]


def test_a_refusal_names_its_field_for_the_page_and_the_client(server):
    for change in {"n": "many"}, {"n": 1}:
        for refusal in (
            look_up(server, **STUDY | change),
            server.http.post("/v1/jobs", json=HUGE | change),
        ):
            assert refusal.json()["settings"] == [{"name": "n", "value": None}]
    with pytest.raises(q3dist.InputError) as refused:
        q3dist.Client(server.url).simulate(**STUDY, replicates=2_000_000)
    assert "2,000,000 --replicates" in refused.value.worded(Setting.on_command_line)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("items=5&n=100&categories=2", "targeting"),
        ("items=5&n=100&categories=2&targeting=nan", "finite"),
        ("items=5.5&n=100&categories=2&targeting=0", "items"),
        ("items=5&n=100&n=200&categories=2&targeting=0", "once"),
        ("items=5&n=100&categories=2&targeting=0&alhpa=0.01", "alhpa"),
        ("items=5&n=100&categories=2&targeting=0&store=elsewhere", "store"),
        ("items=5&n=100&categories=2&targeting=0&grid=grid.zarr", "grid"),
        ("items=5&n=100&categories=2&targeting=0&estimator=guess", "estimator"),
        ("items=499&n=400000&categories=2&targeting=0", "core-seconds"),
    ],
)
def test_a_faulty_query_names_its_cause(server, query, cause):
    refusal = server.http.get(f"/v1/critical-value?{query}")
    assert refusal.status_code == 422
    assert cause in refusal.json()["detail"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"\x80\x04K\x01.", "Invalid JSON"),
        (b"[" * 100_000, "Invalid JSON"),
        ([], "JSON object"),
        ({"kind": ["design"]}, "JSON object"),
        (HUGE | {"items": 10**30}, "items"),
        (STUDY | {"kind": "design", "replicates": 2_000_000}, "limit is 1,000,000"),
        (HUGE | {"method_version": 0}, "same release"),
        ({"kind": "parameters", "thresholds": "steps.csv", "persons": [0] * 30}, "thresholds"),
        ({"kind": "parameters", "thresholds": [[0], [], [1]], "persons": [0] * 30}, "item 2"),
        ({"kind": "bootstrap", "request": {"tops": [1, 1, 1]}}, "not a bootstrap request"),
        ({"kind": "power", "request": {"plan": {"thresholds": "steps.csv"}}}, "must be lists"),
        ({"kind": "grid", "spec": "spec.toml"}, "spec"),
        ({"kind": "grid", "spec": STUDY, "store": "grid.zarr"}, "store"),
        ({"kind": "grid", "spec": STUDY | {"items": 90, "n": 10**6}}, "largest cell"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_job_names_its_cause(server, body, cause):
    content = body if isinstance(body, bytes) else json.dumps(body)
    refusal = server.http.post("/v1/jobs", content=content)
    assert refusal.status_code == 422
    assert cause in refusal.json()["detail"]


def test_jobs_cannot_be_listed_or_guessed(server):
    assert server.http.get("/v1/jobs").status_code == 405
    for guess in "0" * 32, "%00":
        assert server.http.get(f"/v1/jobs/{guess}").status_code == 404
        assert server.http.delete(f"/v1/jobs/{guess}").status_code == 404


def test_openapi_describes_the_query_and_every_kind_of_job(server):
    api = server.http.get("/openapi.json").json()
    parameters = api["paths"]["/v1/critical-value"]["get"]["parameters"]
    assert {each["name"] for each in parameters if each["required"]} == set(STUDY)
    body = api["paths"]["/v1/jobs"]["post"]["requestBody"]["content"]["application/json"]
    kinds = [option["$ref"].rpartition("/")[2] for option in body["schema"]["oneOf"]]
    assert len(kinds) == 6
    assert set(kinds) <= set(api["components"]["schemas"])


def test_without_a_scheduler_lookups_answer_and_jobs_wait_for_the_next_server(
    serve, tmp_path, closed_port
):
    grid, token = tmp_path / "grid.zarr", "a-token-for-tests"
    q3dist.build_grid(STUDY | {"replicates": 2_000}, grid)
    first = serve(scheduler=f"tcp://127.0.0.1:{closed_port}", grid=grid, max_queue=1, token=token)
    assert look_up(first, **STUDY).json() == q3dist.critical_value(**STUDY, grid=grid).to_dict()
    with pytest.raises(q3dist.InputError, match="Q3DIST_TOKEN"):
        q3dist.Client(first.url, "a-wrong-token").critical_value(**STUDY)

    with pytest.raises(TimeoutError) as waited:
        q3dist.Client(first.url, token, timeout=0.2).critical_value(**OFF_GRID)
    job_id = waited.value.job.id
    assert (first.job(job_id)["status"], first.job(job_id)["attempts"]) == ("queued", 0)
    assert "no Dask scheduler" in until(lambda: first.job(job_id)["error"])
    full = look_up(first, **OFF_GRID, seed=1)
    assert (full.status_code, full.headers["Retry-After"]) == (429, "5")
    with pytest.raises(ServiceError, match="Too many jobs"):
        q3dist.Client(first.url, token, retries=0).critical_value(**OFF_GRID, seed=1)
    first.kill()
    assert not any(secret in first.log() for secret in (token, "a-wrong-token", job_id))

    second = serve(home=first.home)
    assert q3dist.Client(second.url).job(job_id).result() == q3dist.critical_value(**OFF_GRID)
    children = second.family()[1:]
    second.kill()
    until(lambda: all(has_ended(child) for child in children), "the local workers to follow")
