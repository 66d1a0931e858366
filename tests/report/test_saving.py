"""q3dist replaces only what it wrote, and a failed write loses nothing."""

import os
import shutil

import pandas as pd
import pytest

from q3dist import InputError
from q3dist.report import own_files
from q3dist.report.export import write_tables
from q3dist.report.saving import check_file, write_files

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions, links or limits")
SAVERS = {
    "report.html": lambda result, path, **how: [result.save_report(path, **how)],
    "tables.xlsx": lambda result, path, **how: result.save_tables(path, **how),
    "tables": lambda result, path, **how: result.save_tables(path, **how),
    "figures": lambda result, path, **how: result.save_figures(path, **how),
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture
def quick_figures(monkeypatch):
    for module in ("rendering", "html"):
        monkeypatch.setattr(f"q3dist.report.{module}.render_chart", lambda *_: b"<svg/>")


@pytest.mark.parametrize("name", SAVERS)
def test_a_rerun_replaces_its_own_output_but_not_an_edited_one(
    analysis, folder, name, quick_figures
):
    save, path = SAVERS[name], folder / name
    files = save(analysis, path)
    assert save(analysis, path) == files
    edited = files[-1].read_bytes() + b" my notes"
    files[-1].write_bytes(edited)
    with pytest.raises(InputError, match="overwrite=True"):
        save(analysis, path)
    assert files[-1].read_bytes() == edited
    save(analysis, path, overwrite=True)
    assert files[-1].read_bytes() != edited


def test_an_output_stays_ours_when_its_folder_moves_but_not_as_a_renamed_copy(folder):
    write_files({folder / "a.csv": b"1"})
    moved = folder.rename(folder.with_name("moved"))
    shutil.copy(moved / "a.csv", moved / "keep.csv")
    check_file(moved / "a.csv", [".csv"])
    with pytest.raises(InputError, match="did not write"):
        check_file(moved / "keep.csv", [".csv"])


def test_a_file_that_appears_during_the_work_is_kept(folder):
    with pytest.raises(InputError, match="did not write"):
        write_files({folder / "a.csv": lambda x: [x.touch(), (folder / "a.csv").write_bytes(b"1")]})
    assert [path.read_bytes() for path in folder.iterdir()] == [b"1"]


@pytest.mark.parametrize("way", ["absent/../in.csv", pytest.param("link.csv", marks=posix)])
def test_no_way_round_leads_over_an_input(folder, way):
    (folder / "in.csv").write_bytes(b"raw")
    if way == "link.csv":
        (folder / way).symlink_to("in.csv")
    with pytest.raises(InputError, match="is an input"):
        write_tables(folder / way, {"data": pd.DataFrame()}, [folder / "in.csv"], overwrite=True)


def test_saving_works_without_a_home_folder(folder, home):
    home.touch()
    assert write_files({folder / "a.csv": b"1"})[0].read_bytes() == b"1"


def test_the_list_of_own_files_is_bounded_and_keeps_the_newest(folder, home, monkeypatch):
    monkeypatch.setattr(own_files, "_MOST_BYTES", 500)
    files = [write_files({folder / f"{number}.csv": b"1"})[0] for number in range(20)]
    assert [own_files.is_own(file) for file in (files[0], files[-1])] == [False, True]
    assert sum(path.stat().st_size for path in home.iterdir()) <= 500


def test_a_forbidden_folder_is_tried_once_whatever_os_access_says(folder, monkeypatch):
    tries = []

    def forbid(*arguments):
        tries.append(arguments)
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr("pathlib.Path.mkdir", forbid)
    with pytest.raises(InputError, match="Access is denied"):
        check_file(folder / "a.csv", [".csv"])
    assert len(tries) == 1


@posix
def test_a_new_file_gets_the_usual_permissions_and_a_private_one_keeps_its_own(folder):
    (folder / "usual").touch()
    (folder / "private").touch(0o600)
    new, private = write_files({folder / "new": b"1", folder / "private": b"1"})
    assert new.stat().st_mode == (folder / "usual").stat().st_mode
    assert private.stat().st_mode & 0o777 == 0o600


@posix
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("room", [0, 2_000, 20_000])
@pytest.mark.parametrize("name", ["report.html", "tables.xlsx", "tables"])
def test_a_full_disk_gives_a_message_and_keeps_the_earlier_output(
    analysis, folder, name, room, quick_figures
):
    import resource

    files = SAVERS[name](analysis, folder / name)
    before = {file: file.read_bytes() for file in files}
    room = min(room, max(map(len, before.values())) - 100)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(InputError, match="Cannot write"):
            SAVERS[name](analysis, folder / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()} == before
