import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"
FIXTURES = Path(__file__).parent / "fixtures"
SIMULATED_SETS = sorted(path.parent.name for path in FIXTURES.glob("*/expected.json"))
# Their licences keep them out of the repository.
REAL_SETS = [
    "bfi_neuroticism", "phq9", "pisa_math", "reading", "sat12", "timss_booklets", "timss_mixed",
    "verbal_aggression",
]  # fmt: skip


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own data folder."""
    folder = tmp_path / "q3dist-home"
    monkeypatch.setenv("Q3DIST_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def shared():
    """Gives the path of a file or folder in ../shared, and skips the test where it is absent."""

    def find(*parts):
        path = SHARED.joinpath(*parts)
        if not path.exists():
            pytest.skip("The real data in ../shared are absent.")
        return path

    return find


@dataclass
class ReferenceSet:
    """Responses, and R's results under the keys that tests/fixtures/README.md explains."""

    path: Path
    expected: dict
    programs: dict

    @property
    def scores(self):
        """Scores from 0, and -1 where missing, read without q3dist."""
        codes = np.genfromtxt(self.path, delimiter=",", skip_header=1)
        return np.nan_to_num(codes - self.expected["lowest_code"], nan=-1).astype(np.int8)


@pytest.fixture(scope="session")
def reference(shared):
    """Loads a simulated or a real set by name."""

    def load(name):
        folder = shared("reference", name) if name in REAL_SETS else FIXTURES / name
        results = (folder / "expected.json", folder / "programs.json")
        return ReferenceSet(
            folder / "responses.csv", *(json.loads(x.read_bytes()) for x in results)
        )

    return load


@pytest.fixture(params=SIMULATED_SETS + REAL_SETS)
def reference_set(request, reference):
    """Runs the test on every set."""
    return reference(request.param)


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""
    from q3dist.cli.main import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Run(stopped.value.code or 0, *capsys.readouterr())

    return run
