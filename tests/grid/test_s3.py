"""Grids on an S3 server of the test's own."""

import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from infrastructure import S3

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as started:
        yield started


@pytest.fixture
def grid_command(s3, tmp_path):
    """Runs `q3dist grid` in a new process, since s3fs keeps its first credentials."""

    def run(*words, **changed):
        absent = str(tmp_path / "absent")
        own = {"AWS_CONFIG_FILE": absent, "AWS_SHARED_CREDENTIALS_FILE": absent, "NO_PROXY": "*"}
        variables = s3.environment | own | {"BOTO_CONFIG": absent} | changed
        environment = {name: value for name, value in variables.items() if value is not None}
        command = [sys.executable, "-m", "q3dist", "grid", *map(str, words)]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


def test_a_folder_that_a_console_made_is_empty(s3, grid_command, tmp_path):
    httpx.put(f"{s3.bucket}/new.zarr/", trust_env=False, timeout=120).raise_for_status()
    spec = tmp_path / "spec.toml"
    spec.write_text("items = 4\nn = 50\ncategories = 2\ntargeting = 0", encoding="utf-8")
    built = grid_command("build", spec, "s3://q3dist/new.zarr")
    assert "complete" in built.stdout, built.stderr


def test_a_published_grid_is_found(s3, grid_command):
    part = Path(__file__).parents[2] / "lookup" / "dichotomous-long.zip"
    httpx.put(f"{s3.bucket}/part.zip", content=part.read_bytes(), trust_env=False, timeout=120)
    found = grid_command("status", "s3://q3dist/part.zip")
    assert "complete" in found.stdout, found.stderr


def test_missing_credentials_are_one_line(grid_command):
    run = grid_command(
        "status", "s3://q3dist/a", AWS_ACCESS_KEY_ID=None, AWS_SECRET_ACCESS_KEY=None
    )
    assert (run.returncode, run.stderr.count("\n")) == (2, 1)
    assert "credentials" in run.stderr


def test_an_endpoint_that_does_not_answer_is_one_line(grid_command):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{held.getsockname()[1]}"
        run = grid_command(
            "status", "s3://q3dist/a", AWS_ENDPOINT_URL=endpoint, AWS_MAX_ATTEMPTS="1"
        )
    assert (run.returncode, run.stderr.count("\n")) == (2, 1)
    assert endpoint in run.stderr
