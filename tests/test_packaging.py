"""A file that pyproject.toml leaves out works in a clone, and is missing only from wheels."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def test_every_source_file_is_in_the_wheel():
    setup = PROJECT["tool"]["setuptools"]
    patterns = ["*.py", *setup["package-data"]["*"]]
    files = [
        path for folder in setup["package-dir"].values() for path in (ROOT / folder).rglob("*")
    ]
    left_out = [
        path
        for path in files
        if path.is_file() and "__pycache__" not in path.parts and path.name[0] != "."
        if not any(path.match(pattern) for pattern in patterns)
    ]
    assert files and not left_out
