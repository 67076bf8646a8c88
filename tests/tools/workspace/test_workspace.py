import asyncio
import io
import itertools
import os
import random
import zipfile

import pytest
from django.conf import settings
from django.core.exceptions import ValidationError

from opc_site import limits
from opc_site.errors import TooLarge
from opc_site.tools.tool import Outcome, OutcomeUnknown, ToolError
from opc_site.tools.workspace import hashes, streamed, tracked
from tests.support.tool_calls import memory_below


def on_disk(desk):
    return list((settings.OPC_HOME / "workspaces").glob(f"**/{desk.session_id}"))


def run_tracked(desk, change, error=None):
    async def action():
        change()
        if error:
            raise error
        return Outcome("done")

    return asyncio.run(tracked(desk.caller(), action()))


def test_a_session_without_files_has_nothing_on_disk(desk):
    assert desk.workspace.list() == []
    assert desk.search("word") == "[No matches.]"
    with pytest.raises(ToolError, match=r"a\.txt does not exist"):
        desk.read("a.txt")
    assert desk.workspace.files_at(run_tracked(desk, lambda: None).manifest) == {}
    assert desk.workspace.preview_change("write_file", {"path": "a.txt", "content": "x"})
    assert on_disk(desk) == []


def test_delete_removes_files_and_history(desk):
    desk.write("locked/a.txt", "x")
    (desk.root / "locked").chmod(0)
    assert len(on_disk(desk)) == 2
    desk.workspace.delete()
    assert on_disk(desk) == []


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("../../up.txt", "up.txt"),
        ("C:\\Users\\owner\\Q3 plan.txt", "Q3 plan.txt"),
        ("a\r\nb\0\u202etxt.exe", "a__b__txt.exe"),
        ("cafe\u0301.txt", "café.txt"),
    ],
)
def test_upload_names_are_made_safe(desk, name, path):
    assert desk.upload(name, b"x").text == path
    assert desk.workspace.list() == [(path, 1)]


@pytest.mark.parametrize("name", ["", "..", "a/", " . ", "é" * 128], ids=len)
def test_an_upload_with_no_usable_name_is_refused(desk, name):
    with pytest.raises(ValidationError, match="Rename the file"):
        desk.upload(name, b"x")


def test_the_same_name_makes_a_new_version_and_an_endless_upload_changes_nothing(desk, monkeypatch):
    [first], [second] = desk.upload("a.txt", b"one").changes, desk.upload("a.txt", b"two").changes
    assert second.before == first.after
    monkeypatch.setattr(limits, "UPLOAD_BYTES", limits.MB)
    with pytest.raises(TooLarge, match="at most 1 MB"):
        desk.workspace.save_upload("a.txt", itertools.repeat(bytes(65536)))
    with desk.workspace.open("a.txt") as file:
        assert file.read() == b"two"
    assert sum(path.stat().st_size for folder in on_disk(desk) for path in folder.rglob("*")) < 65536


def test_the_zip_has_everything_and_is_made_in_bounded_memory(desk, tmp_path):
    noise = random.Random(1).randbytes(12 * limits.MB)
    desk.upload("noise.bin", noise)
    desk.write(".git/é.txt", "old")
    desk.write("..\\up.txt", "")
    os.utime(desk.root / ".git/é.txt", (0, 0))

    async def download(file):
        async for chunk in streamed(desk.workspace.zip()):
            file.write(chunk)

    with memory_below(9), (tmp_path / "all.zip").open("wb") as file:
        asyncio.run(download(file))
    archive = zipfile.ZipFile(io.BytesIO((tmp_path / "all.zip").read_bytes()))
    found = {name: archive.read(name) for name in archive.namelist()}
    assert found == {"noise.bin": noise, ".git/é.txt": b"old", ".._up.txt": b""}


def test_another_program_s_changes_are_recorded_even_if_it_fails(desk):
    [gone], [edited] = desk.write("gone", "1").changes, desk.write("edited", "1").changes

    def change():
        (desk.root / "gone").unlink()
        (desk.root / "edited").write_text("22")
        (desk.root / ".git").mkdir()
        (desk.root / ".git/HEAD").write_text("main")

    outcome = run_tracked(desk, change, ToolError("It broke."))
    assert (outcome.text, outcome.failed) == ("It broke.", True)
    assert [(each.path, each.before, each.size) for each in outcome.changes] == [
        ("edited", edited.after, 2),
        ("gone", gone.after, 0),
    ]
    assert sorted(desk.workspace.files_at(outcome.manifest)) == [".git/HEAD", "edited"]
    with desk.workspace.open_version(edited.after) as version:
        assert version.read() == b"1"
    with pytest.raises(OutcomeUnknown) as unknown:
        run_tracked(desk, (desk.root / "new").touch, OutcomeUnknown())
    assert [each.path for each in unknown.value.changes] == ["new"]


def test_only_changed_files_are_hashed_again(desk, monkeypatch):
    desk.write("written", "1")
    (desk.root / "found").write_text("22")
    desk.workspace.record_changes()
    sizes, keep_file = [], hashes.keep_file
    monkeypatch.setattr(
        hashes, "keep_file", lambda store, file: sizes.append(len(file.read())) or keep_file(store, file)
    )
    desk.write("another", "4444")
    outcome = run_tracked(desk, lambda: (desk.root / "new").write_text("333"))
    assert sizes == [3]
    assert len(desk.workspace.files_at(outcome.manifest)) == 4


def test_a_manifest_depends_only_on_what_the_workspace_holds(desk):
    first = desk.write("a", "1").manifest
    assert desk.write("b", "2").manifest != first
    assert run_tracked(desk, (desk.root / "b").unlink).manifest == first
