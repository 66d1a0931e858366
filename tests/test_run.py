"""run.py, with a stand-in for q3dist in a .venv of its own."""

import hashlib
import os
import runpy
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
STAND_IN = """
import os, sys, time
try:
    print(sys.argv[1:], os.getcwd(), flush=True)
    time.sleep(120 if sys.argv[1] == "serve" else 0)
except KeyboardInterrupt:
    time.sleep(1)  # subprocess.call would kill its child after a quarter of a second
    print("cleaned up")
sys.exit(7)
"""


@pytest.fixture
def start(tmp_path):
    clone, study = tmp_path / "a clone", tmp_path / "study"
    venv.create(clone / ".venv", symlinks=os.name != "nt")
    shutil.copy(ROOT / "run.py", clone)
    (clone / "pyproject.toml").touch()
    (clone / ".venv" / f"installed-{hashlib.sha256().hexdigest()[:16]}").touch()
    (next(clone.glob(".venv/**/site-packages")) / "q3dist.py").write_text(STAND_IN, "utf-8")
    study.mkdir()
    return lambda *arguments, **options: subprocess.Popen(
        [sys.executable, clone / "run.py", *arguments],
        cwd=study,
        stdout=subprocess.PIPE,
        text=True,
        **options,
    )


def test_the_command_gets_its_arguments_and_folder_and_gives_the_exit_code(start, tmp_path):
    process = start("analyze", "my data.csv")
    assert process.communicate()[0] == f"['analyze', 'my data.csv'] {tmp_path / 'study'}\n"
    assert process.returncode == 7


@pytest.mark.skipif(os.name == "nt", reason="Ctrl+C would reach the whole console.")
def test_ctrl_c_lets_the_command_clean_up(start):
    # A shell starts its background jobs, and so perhaps pytest, with Ctrl+C ignored.
    process = start(
        "serve",
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGINT)
    assert (process.communicate()[0], process.returncode) == ("cleaned up\n", 7)


@pytest.mark.parametrize(
    ("system", "machine", "version", "message"),
    [
        ("linux", "x86_64", (3, 10), "3.11 or later"),
        ("darwin", "x86_64", (3, 14), "Intel Mac"),
    ],
)
def test_a_python_without_wheels_is_refused(monkeypatch, system, machine, version, message):
    check_python = runpy.run_path(str(ROOT / "run.py"))["check_python"]
    with pytest.raises(SystemExit, match=message), monkeypatch.context() as patch:
        patch.setattr("platform.machine", lambda: machine)
        patch.setattr(sys, "platform", system)
        patch.setattr(sys, "version_info", version)
        check_python()
