"""`fit_testlets` and `q3dist testlets`, as users call them."""

import json

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import q3dist


@pytest.fixture
def reading(reference):
    data = reference("testlets")
    return data.path, data.expected["testlet"]["map"], data.expected


def test_json_is_the_python_result(reading, cli):
    path, testlets, expected = reading
    result = cli("testlets", path, "--testlets", "A*,B*,C*", "--json").json
    assert result == q3dist.fit_testlets(path, testlets).to_dict()
    assert result["unidimensional"].keys() >= {
        "deviance",
        "n_parameters",
        "variance",
        "eap_reliability",
    }
    for key in "deviance", "n_parameters", "general_variance", "testlet_variances":
        assert result["testlet"][key] == pytest.approx(expected["testlet"][key], abs=1e-3)


def test_q3_tables_match_r_and_the_cluster_test_matches_analyze(reading):
    path, testlets, expected = reading
    result = q3dist.fit_testlets(path, testlets).to_dict()
    q3 = np.sort(np.array(expected["q3"]["raw_all"])[np.triu_indices(12, 1)])
    for pairs, wanted in (result["largest_q3"], q3[::-1][:10]), (result["smallest_q3"], q3[:10]):
        np.testing.assert_allclose([pair["q3"] for pair in pairs], wanted, atol=1e-5)
        for pair in pairs:
            assert pair["shared_variance"] == pair["q3"] ** 2
            assert pair["same_testlet"] == (pair["items"][0][0] == pair["items"][1][0])
    analysis = q3dist.analyze(path, testlets=testlets, replicates=999).to_dict()
    assert (result["clusters"], result["reliability"]) == (
        analysis["clusters"],
        analysis["reliability"],
    )


def test_no_replicates_leave_q3_out_and_the_models_unchanged(reading, cli):
    path, testlets, _ = reading
    short, whole = (q3dist.fit_testlets(path, testlets, replicates=n).to_dict() for n in (0, 99))
    assert short.keys() == whole.keys()
    assert (short["testlets"], short["clusters"], short["largest_q3"]) == (
        whole["testlets"],
        None,
        [],
    )
    assert "Q3" not in cli("testlets", path, "--testlets", 4, "--replicates", 0).out


def test_text_opens_with_the_verdict(reading, cli):
    lines = cli("testlets", reading[0], "--testlets", "[red]=A*;B=B*;C=C*").out.splitlines()
    assert lines[0] == "Local dependence in 2 of 3 testlets: [red]; C."
    assert "% of the general variance" in lines[1]
    assert len(lines) < 40


def test_a_wrong_map_points_to_the_residuals(reference, cli):
    out = cli("testlets", reference("testlets").path, "--testlets", "X=A1,C1;Y=A2,C2").out
    assert out.startswith("No evidence of testlet effects")
    assert "does not show the dependence in A" in out


def test_person_scores_follow_their_rows_whatever_the_order(reading):
    path, testlets, _ = reading
    frame = pd.read_csv(path).set_axis(pd.date_range("2020-01-01", periods=328)).astype(float)
    frame.iloc[5] = np.nan
    tables = []
    for data in frame, frame.sample(frac=1, random_state=0).iloc[:, ::-1]:
        result = q3dist.fit_testlets(data, testlets, replicates=0)
        tables.append(pd.DataFrame(result.person_scores()).set_index("row").sort_index())
    pd.testing.assert_frame_equal(*tables, atol=1e-4)
    assert list(tables[0].index) == list(frame.dropna().index)
    assert len(json.loads(json.dumps(result.to_dict()))["persons"]["general_eap"]) == 327
    # The total score is sufficient in the unidimensional model.
    by_total = tables[0]["unidimensional_eap"].groupby(frame.sum(axis=1))
    assert by_total.nunique().max() == 1
    assert by_total.first().is_monotonic_increasing


def test_booklets_in_which_no_one_answered_everything(reference):
    data = reference("booklets")
    items = data.expected["items"]
    result = q3dist.fit_testlets(data.path, [items[:3], items[8:12], items[-3:]], replicates=99)
    assert result.unidimensional.deviance == pytest.approx(
        data.expected["mml"]["deviance"], abs=1e-3
    )
    assert result.testlet.n_parameters == 24


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ([], "--testlets"),
        (["--testlets", "A=A1,Z9"], "Z9"),
        (["--testlets", "A=A1,A2,A1"], "A1"),
        (["--testlets", "A=A1,A2;B=A2,A3"], "A2"),
        (["--testlets", "everything=*"], "everything"),
        (["--testlets", "4", "--bootstrap", "-1"], "bootstrap"),
        (["--testlets", "4", "--replicates", "0", "--alpha", "2"], "alpha"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(reading, cli, options, named):
    run = cli("testlets", reading[0], *options)
    assert (run.code, run.out) == (2, "")
    assert named in run.err


@pytest.mark.cluster
def test_a_cluster_gives_the_bootstrap_of_threads(reference):
    path, testlets = reference("dichotomous").path, [[0, 1], [2, 3, 4]]
    local = q3dist.fit_testlets(path, testlets, bootstrap=60, replicates=0).to_dict()
    with (
        LocalCluster(
            n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster) as client,
    ):
        remote = q3dist.fit_testlets(path, testlets, bootstrap=60, replicates=0, scheduler=client)
    assert remote.to_dict() == local
    assert 1 / 61 < local["likelihood_ratio"]["p_bootstrap"] < 1  # at neither end of its range
