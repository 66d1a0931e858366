"""`Client` and `--server` give what the local calls give."""

import json
import sqlite3
import time
from contextlib import closing
from email.utils import formatdate
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest
from processes import until

import q3dist
from q3dist.client import ServiceError, connection

pytestmark = pytest.mark.cluster

EXAMPLES = Path(__file__).parents[2] / "examples"
STUDY = {"items": 6, "n": 90, "categories": 3, "targeting": -0.5}


@pytest.fixture
def client(server):
    with q3dist.Client(server.url) as opened:
        yield opened


@pytest.fixture(scope="module")
def responses():
    """Simulated, with gaps and one dependent pair."""
    random = np.random.default_rng(5)
    scores = np.digitize(random.normal(size=(300, 1)) + random.logistic(size=(300, 8)), [-1, 1])
    scores[:150, 1] = scores[:150, 0]
    with_gaps = np.where(random.random(scores.shape) < 0.05, np.nan, scores)
    return pd.DataFrame(with_gaps, columns=[f"private_{number}" for number in range(8)])


@pytest.mark.parametrize(
    "options",
    [
        {"testlets": 2},
        {"generator": "plugin", "residuals": "standardized", "extremes": "drop", "seed": 2**62},
    ],
)
def test_analyze_gives_the_local_numbers(client, responses, options):
    remote = client.analyze(responses, replicates=999, **options).to_dict()
    assert remote == q3dist.analyze(responses, replicates=999, **options).to_dict()
    assert any(pair["flagged"] for pair in remote["pairs"])


def test_analyze_sends_no_name_or_response_and_leaves_nothing(client, server, responses):
    sent = []
    client._connection._http.event_hooks["request"] = [sent.append]
    client.analyze(responses, replicates=99)
    # Reordering persons changes every column of the responses, and nothing that is sent.
    client.analyze(responses[::-1], replicates=99)
    first, second = (json.loads(each.content) for each in sent if each.method == "POST")
    assert "private" not in json.dumps(first)
    assert first["request"]["groups"] == second["request"]["groups"]
    per_person = [x for x in first["request"].values() if isinstance(x, list) and len(x) == 300]
    assert per_person == []
    with closing(sqlite3.connect(server.home / "results.sqlite", timeout=60)) as database:
        assert database.execute("SELECT * FROM jobs WHERE kind = 'bootstrap'").fetchall() == []
        assert not any(
            "p_adjusted" in line or "log_weights" in line for line in database.iterdump()
        )


def test_an_impossible_score_never_reaches_the_sampler(client, responses):
    def tamper(request):
        request.log_weights[:, 1] = -np.inf  # so no total can be odd
        return client._bootstrapper({})(request)

    with pytest.raises(q3dist.InputError, match="cannot give"):
        q3dist.analyze(responses, run_bootstrap=tamper)


def test_testlets_and_remedies_give_the_local_numbers(client, responses):
    for call, second in ("fit_testlets", 4), ("compare_remedies", [("private_0", "private_1")]):
        remote, local = (
            getattr(by, call)(responses, second, replicates=99) for by in (client, q3dist)
        )
        assert remote.to_dict() == local.to_dict()


@pytest.mark.parametrize(
    "study", [STUDY, {"thresholds": [[-1, 0], [0.3], [1, 2, 3]], "persons": np.linspace(-2, 2, 60)}]
)
def test_simulate_gives_every_local_replicate(client, study):
    options = {"replicates": 500, "seed": 4, "residuals": "standardized"}
    remote = client.simulate(**study, **options)
    assert remote.to_record() == q3dist.simulate(**study, **options).to_record()


@pytest.mark.parametrize(
    "method", [{"program": "mirt"}, {"program": "Winsteps", "model": "partial_credit"}]
)
def test_a_programs_method_travels_whole(client, method):
    asked = STUDY | method | {"replicates": 200}
    assert client.simulate(**asked).to_record() == q3dist.simulate(**asked).to_record()
    asked |= {"largest": 0.5, "mean": -0.15, "seed": 8}
    assert client.critical_value(**asked) == q3dist.critical_value(**asked)


def test_a_lookup_from_own_tables_keeps_the_scores(client):
    scores = np.arange(60) % 4 + 1
    asked = {
        "thresholds": [[-1], [-0.5], [0], [0.5], [1]],
        "persons": pd.DataFrame({"measure": 1.1 * np.log(scores / (5 - scores)), "score": scores}),
    }
    found = client.critical_value(**asked, replicates=200)
    assert found == q3dist.critical_value(**asked, replicates=200)
    assert found.own_tables["generator"] == "conditional"


def test_tables_and_matrices_are_judged_as_locally(client):
    asked = STUDY | {"n": [90, 95], "replicates": 500, "grid": False}
    assert client.critical_values(**asked).identical(q3dist.critical_values(**asked))
    asked = {"n": 77, "categories": 2, "targeting": 0, "replicates": 500, "grid": False}
    remote = client.judge_matrix(EXAMPLES / "q3_matrix.csv", **asked)
    assert remote == q3dist.judge_matrix(EXAMPLES / "q3_matrix.csv", **asked)


def test_a_grid_is_built_from_a_local_spec(client):
    assert client.build_grid(STUDY | {"n": [41, 43], "replicates": 100}).finished == 2
    status = client.build_grid(STUDY | {"program": ["rumm", "erm"], "replicates": 100})
    assert [entry.method.program for entry in status.spec.methods] == ["rumm", "erm"]


def test_a_handle_works_from_another_client(client, server):
    job = client.submit("simulate", **STUDY, replicates=300)
    later = q3dist.Client(server.url).job(job.id)
    assert later.result().replicates == 300
    assert job.status == "done"
    assert job.id not in repr(job)
    later.cancel()
    with pytest.raises(ServiceError, match="no such job"):
        job.result()


def test_progress_is_reported_and_an_interrupt_cancels(client):
    sent = []
    client._connection._http.event_hooks["request"] = [sent.append]

    def interrupt(label, done, total):
        assert (label, done < total) == ("Simulating", True)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.simulate(**STUDY | {"n": 5_000}, replicates=500_000, progress=interrupt)
    assert client.job(sent[-1].url.path.rpartition("/")[2]).status == "cancelled"


def test_bad_input_is_the_same_error_as_locally(client):
    hopeless = {"items": 5, "n": 20, "categories": 2, "targeting": 10, "replicates": 101}
    with pytest.raises(q3dist.InputError, match="no critical value"):
        client.critical_value(**hopeless, item_spread=0)
    with pytest.raises(q3dist.InputError, match="its own store"):
        client.critical_value(**STUDY, store="elsewhere")


@pytest.mark.parametrize(
    "command",
    [
        "lookup --items 6 --n 61 --categories 2 --targeting 0 --no-grid --replicates 500",
        "simulate --items 6 --n 62 --categories 2 --targeting 0 --replicates 500",
        "power --items 6 --n 100,200 --categories 2 --dependence 1 --replicates 300",
        "analyze FILE --replicates 199",
        "testlets FILE --testlets 4 --replicates 199",
    ],
)
def test_the_command_line_takes_a_server(cli, server, responses, tmp_path, command):
    responses.to_csv(tmp_path / "data.csv", index=False)
    words = [tmp_path / "data.csv" if word == "FILE" else word for word in command.split()]
    computed_before = server.log().count(": done in")
    assert cli(*words, "--json", "--server", server.url).json == cli(*words, "--json").json
    until(lambda: server.log().count(": done in") > computed_before)


def test_a_wrong_address_is_one_line(cli, closed_port):
    command = ["lookup", *(f"--{name}={value}" for name, value in STUDY.items()), "--server"]
    unreachable = cli(*command, f"http://127.0.0.1:{closed_port}")
    assert (unreachable.code, unreachable.out) == (1, "")
    assert unreachable.err.startswith("Error: Cannot reach")
    assert cli(*command, f"127.0.0.1:{closed_port}").code == 2


@pytest.fixture
def scripted(monkeypatch):
    """A client whose requests get the given answers, and the list of its pauses."""

    def make(*answers, **options):
        remaining, pauses = list(answers), []
        transport = httpx.MockTransport(lambda _: remaining.pop(0))
        monkeypatch.setattr(connection.httpx, "Client", partial(httpx.Client, transport=transport))
        monkeypatch.setattr(connection.time, "sleep", pauses.append)
        return q3dist.Client("http://127.0.0.1", **options), pauses

    return make


def test_retries_honour_retry_after(scripted):
    client, pauses = scripted(
        httpx.Response(429, headers={"Retry-After": "17"}),
        httpx.Response(503, headers={"Retry-After": formatdate(time.time() + 100, usegmt=True)}),
        httpx.Response(502, text="<html>"),
        httpx.Response(202, json={"id": "abc"}),
    )
    assert client.submit("critical_value", **STUDY).id == "abc"
    assert pauses == [17, pytest.approx(100, abs=20), 1]


def test_retries_are_bounded(scripted):
    client, pauses = scripted(*[httpx.Response(503)] * 3, retries=2)
    with pytest.raises(ServiceError, match="503"):
        client.critical_value(**STUDY)
    assert len(pauses) == 2


def test_no_retry_waits_past_the_timeout(scripted):
    client, pauses = scripted(httpx.Response(429, headers={"Retry-After": "60"}), timeout=30)
    with pytest.raises(ServiceError, match="429"):
        client.critical_value(**STUDY)
    assert pauses == []
