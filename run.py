"""Run q3dist from a clone, with nothing installed but Python 3.11 or later.

python run.py                  analyze the simulated example
python run.py COMMAND ...      any q3dist command
python run.py test [OPTIONS]   the tests that need no other program; options go to pytest
"""

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
WINDOWS = os.name == "nt"
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if WINDOWS else "bin/python")
EXAMPLE = ["analyze", str(ROOT / "examples" / "questionnaire.csv")]
# Take an older wheel over newer source, and never start on numba's source, which needs LLVM.
WHEELS = ["--prefer-binary", "--only-binary=llvmlite,numba"]


def check_python() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("q3dist needs Python 3.11 or later.")
    if (sys.platform, platform.machine()) == ("darwin", "x86_64") and sys.version_info >= (3, 14):
        sys.exit("On an Intel Mac q3dist needs Python 3.11 to 3.13, where numba's support ends.")


def set_up(*arguments: str) -> None:
    if subprocess.call([PYTHON, "-m", *arguments], cwd=ROOT, stdout=subprocess.DEVNULL):
        sys.exit(
            "The installation failed. docs/platforms.md lists the systems that q3dist runs on."
        )


def install(extras: str) -> None:
    """Install the project into .venv, unless that was done for this pyproject.toml."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()[:16]
    done = ENVIRONMENT / f"installed-{digest}{extras}"
    if done.exists() and PYTHON.exists():
        return
    print("Installing q3dist and its libraries into .venv ...", file=sys.stderr)
    if not PYTHON.exists():
        check_python()
        venv.create(ENVIRONMENT, symlinks=not WINDOWS)
    if not shutil.which("pip3", path=PYTHON.parent):
        set_up("ensurepip", "--default-pip")
    set_up("pip", "install", "--quiet", "--disable-pip-version-check", *WHEELS, "-e", f".{extras}")
    done.touch()


def hand_over(*arguments: str) -> None:
    """Run a module in .venv, and leave Ctrl+C to it so that it can clean up."""
    command = [str(PYTHON), "-m", *arguments]
    if not WINDOWS:
        os.execv(PYTHON, command)
    # Windows cannot replace a process, but sends Ctrl+C to every process of the console.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


def main(arguments: "list[str]") -> None:  # in quotes, so that an old Python reaches its message
    if arguments[:1] == ["test"]:
        install("[test]")
        os.chdir(ROOT)
        hand_over("pytest", "-m", "not integration", "-n=auto", "--maxprocesses=4", *arguments[1:])
    else:
        install("")
        hand_over("q3dist", *(arguments or EXAMPLE))


if __name__ == "__main__":
    main(sys.argv[1:])
