from types import SimpleNamespace

from rich.table import Table

from q3dist.cli import console

HOSTILE = "a\x1b]0;title\x07b\x9b2Jc\u202ed"


def test_no_control_character_reaches_the_terminal(capsys):
    table = Table(HOSTILE)
    table.add_row(HOSTILE)
    console.show(table)
    console.show_json({HOSTILE: "\x7f"})
    console.tell(f"{HOSTILE}\nsecond line")
    out, err = capsys.readouterr()
    assert out.count("2Jc") == 3
    assert (out + err).replace("\n", "").isprintable()
    assert err.splitlines()[1] == "second line"


def announced(capsys, monkeypatch, seconds_a_block):
    clock = SimpleNamespace(monotonic=lambda: 45 * bool(done) + done * seconds_a_block)
    monkeypatch.setattr(console, "time", clock)
    with console.progress_bars() as progress:
        for done in range(101):
            progress("Bootstrap", done, 100)
    return capsys.readouterr().err.strip()


def test_a_long_run_is_announced_once_and_compiling_does_not_count(capsys, monkeypatch):
    assert announced(capsys, monkeypatch, 0.5) == ""
    expected = "Bootstrap: this will take about 5 minutes. Ctrl+C stops it."
    assert announced(capsys, monkeypatch, 3) == expected
