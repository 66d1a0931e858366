"""The manual's examples run, and print what the manual shows.

Each page runs from top to bottom in a folder of its own that holds a copy of examples/: the
`q3dist` lines of `sh` blocks, and the `python` blocks. A `text` block right after an `sh` block
must be part of its output. Examples that cannot run here are fenced `console` or `py`.
"""

import re
import shlex
import shutil
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def blocks(page):
    text = page.read_text("utf-8")
    for found in BLOCK.finditer(text):
        code = re.sub(rf"(?m)^{found[1]}", "", found[3])
        yield found[2], code, text.count("\n", 0, found.start(3))


def commands(code):
    for line in code.replace("\\\n", " ").splitlines():
        if line.startswith("q3dist "):
            yield shlex.split(line, comments=True)[1:]


def has_examples(page):
    return any(
        language == "python" or (language == "sh" and list(commands(code)))
        for language, code, _ in blocks(page)
    )


def run_command(cli, arguments):
    *own, sign, target = ["", "", *arguments]
    run = cli(*(own[2:] if sign == ">" else arguments))
    assert run.code == 0, f"q3dist {shlex.join(arguments)}\n{run.err}"
    if sign == ">":
        Path(target).write_text(run.out, "utf-8")
    return run.out


def words(text):
    """Line breaks and the length of rules depend on the terminal's width."""
    return " ".join(text.replace("─", "").split())


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, cli, capsys, tmp_path, monkeypatch):
    matplotlib.use("agg")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    namespace, printed = {"__name__": "__main__"}, ""
    for language, code, line in blocks(page):
        if language == "text" and printed:
            for part in re.split(r"(?m)^\.\.\.$", code):
                assert words(part) in words(printed), f"{page.name}:{line} shows another output."
        printed = ""
        if language == "sh":
            printed = "".join(run_command(cli, arguments) for arguments in commands(code))
        elif language == "python":
            exec(compile("\n" * line + code, str(page), "exec"), namespace)
            capsys.readouterr()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
