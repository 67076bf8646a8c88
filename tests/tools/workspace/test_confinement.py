import io
import os
import threading
import zipfile
from contextlib import suppress

import pytest
from django.core.exceptions import ValidationError

from opc_site.tools.tool import ToolError


@pytest.fixture
def outside(desk, tmp_path):
    """A folder of the test's own, and every kind of way to it from the workspace."""
    (tmp_path / "secret.txt").write_text("classified")
    desk.write("inner/a.txt", "fine")
    (desk.root / "file-link").symlink_to(tmp_path / "secret.txt")
    (desk.root / "folder-link").symlink_to(tmp_path)
    (desk.root / "dangling").symlink_to(tmp_path / "new.txt")
    os.mkfifo(desk.root / "pipe")
    yield tmp_path
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"secret.txt": "classified"}


@pytest.mark.parametrize(
    "path",
    [
        "{absolute}/secret.txt",
        "/{absolute}/secret.txt",
        "{relative}/secret.txt",
        "inner/../{relative}/secret.txt",
        "/workspace/{relative}/secret.txt",
        "../.history/{session}/head",
        "file-link",
        "folder-link/secret.txt",
        "folder-link/new.txt",
        "dangling",
        "pipe",
        "a\0b",
        "a\ud800",
        "n" * 300,
        "d/" * 100 + "a",
    ],
    ids=lambda path: ascii(path[:40]),
)
def test_no_tool_or_download_leaves_the_workspace(desk, outside, path):
    path = path.format(
        absolute=outside, relative=os.path.relpath(outside, desk.root), session=desk.session_id
    )
    for tool in ("read_file", "list_files", "search_files", "write_file", "edit_file"):
        arguments = {"path": path, "query": "classified", "content": "x", "old": "classified", "new": "x"}
        with pytest.raises(ToolError):
            desk.call(tool, **arguments)
        assert desk.workspace.preview_change(tool, arguments) is None
    for method in (desk.workspace.open, desk.workspace.preview, desk.workspace.open_version):
        with pytest.raises(FileNotFoundError):
            method(path)


def test_what_covers_the_whole_workspace_passes_over_links_and_pipes(desk, outside):
    assert desk.workspace.list() == [("inner/a.txt", 4)]
    assert desk.search("classified") == "[No matches.]"
    assert zipfile.ZipFile(io.BytesIO(b"".join(desk.workspace.zip()))).namelist() == ["inner/a.txt"]
    assert list(desk.workspace.files_at(desk.workspace.record_changes().manifest)) == ["inner/a.txt"]
    with pytest.raises(ValidationError, match="Rename the file"):
        desk.upload("file-link", b"x")
    desk.workspace.delete()


def test_a_link_swapped_in_during_a_call_is_not_followed(desk, outside):
    (desk.root / "real").mkdir()
    done = threading.Event()

    def swap():
        while not done.is_set():
            for name in ("real", "folder-link"):
                with suppress(OSError):
                    (desk.root / name).rename(desk.root / "door")
                with suppress(OSError):
                    (desk.root / "door").rename(desk.root / name)

    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        for _ in range(5000):
            with pytest.raises(FileNotFoundError):
                desk.workspace.open("door/secret.txt")
        for number in range(30):
            with suppress(ToolError):
                desk.write(f"door/{number}.txt", "x")
    finally:
        done.set()
        swapper.join()


def test_paths_as_the_shell_spells_them_work(desk):
    desk.write("/workspace/notes/../a.txt", "fine")
    assert desk.read("./a.txt") == "fine"
