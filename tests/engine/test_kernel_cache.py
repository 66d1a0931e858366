"""The cache may save time, but never changes a result or stops a run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core import event

import q3dist
from q3dist.engine.compiling import kernel
from q3dist.engine.parts import Part


def twice(number):
    return 2.0 * number


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    return tmp_path / "kernels"


@pytest.fixture(params=["kernel", "part"])
def has_to_compile(request):
    """Runs `twice` with nothing of it in memory, and says whether numba compiled it."""

    def run():
        with event.install_recorder("numba:run_pass") as passes:
            compiled = kernel(twice) if request.param == "kernel" else Part(twice).bind()
            assert compiled(21) == 42
        return bool(passes.buffer)

    return run


def test_the_second_run_compiles_nothing(folder, has_to_compile):
    assert [has_to_compile(), has_to_compile()] == [True, False]
    assert [path.suffix for path in folder.iterdir()] == [".kernel"]


def test_each_argument_type_has_its_own_file(folder):
    assert [kernel(twice)(number) for number in (1, 1.25, 1, 1.25)] == [2, 2.5, 2, 2.5]
    assert len(list(folder.iterdir())) == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: b"",
        lambda stored: stored[: len(stored) // 2],
        lambda stored: bytes(len(stored)),
        lambda stored: stored[:200] + bytes([stored[200] ^ 1]) + stored[201:],
    ],
    ids=["emptied", "cut short", "zeroed", "one bit"],
)
def test_a_damaged_file_is_replaced(folder, has_to_compile, damage):
    has_to_compile()
    (file,) = folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [has_to_compile(), has_to_compile()] == [True, False]


def test_a_folder_that_cannot_be_written_only_costs_time(folder, has_to_compile):
    folder.write_bytes(b"A file in its place stops root too.")
    assert [has_to_compile(), has_to_compile()] == [True, True]


def test_a_failed_write_leaves_nothing_behind(folder, has_to_compile):
    has_to_compile()
    (file,) = folder.iterdir()
    file.unlink()
    file.mkdir()
    assert has_to_compile()
    assert list(folder.iterdir()) == [file]


CALLER = """
from q3dist.engine.compiling import kernel
from q3dist.engine.tiny_callee import scaled

@kernel
def caller(number):
    return scaled(number)
"""
CALLEE = """
from q3dist.engine.compiling import step
from q3dist.engine.tiny_constant import FACTOR

@step
def scaled(number):
    return number {} FACTOR
"""


def test_editing_a_callee_or_its_constant_compiles_the_caller_again(folder, tmp_path):
    engine = tmp_path / "q3dist" / "engine"
    shutil.copytree(Path(q3dist.__file__).parent, engine.parent)
    (engine / "tiny_caller.py").write_text(CALLER, "utf-8")

    def run(operator, factor):
        (engine / "tiny_callee.py").write_text(CALLEE.format(operator), "utf-8")
        (engine / "tiny_constant.py").write_text(f"FACTOR = {factor}", "utf-8")
        code = "from q3dist.engine.tiny_caller import caller; print(caller(10))"
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONSAFEPATH": "1"}
        # Python's own cache misses an edit of the same length within a second.
        return int(subprocess.check_output([sys.executable, "-B", "-c", code], env=environment))

    assert [run("*", 2), run("+", 2), run("+", 3)] == [20, 12, 13]
