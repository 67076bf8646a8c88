import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.engine.records.visiting import PNG, downloaded, in_turn, upload, url
from tests.support.model_server import call
from tests.support.runs import ask, hire, wait_for
from tests.support.tool_calls import pdf_with, saved


def listed(client, session, **query):
    return [entry.name for entry in client.get(url("session-files", session), query).context["page"]]


def test_a_file_past_the_limit_is_refused_by_name_and_the_others_arrive(member_client, session, monkeypatch):
    monkeypatch.setattr("opc_site.limits.UPLOAD_BYTES", 2**20)
    contents = {"a.txt": b"one", "huge.bin": bytes(2**20 + 1), "empty.txt": b""}
    files = [SimpleUploadedFile(name, content) for name, content in contents.items()]
    page = member_client.post(url("session-files", session), {"files": files}, follow=True)
    assert "huge.bin was not uploaded. A file can have at most 1 MB" in page.text
    assert "2 files uploaded" in page.text
    assert listed(member_client, session) == ["a.txt", "empty.txt"]
    assert {version.uploaded_by.username for version in session.file_versions.all()} == {"member"}


def test_ten_thousand_files_are_paged_browsed_and_searched(
    viewer_client, session, folder, django_assert_max_num_queries
):
    (folder / "data/deep").mkdir(parents=True)
    (folder / "data/deep/Needle.txt").touch()
    (folder / "a.txt").touch()
    for number in range(10_000):
        (folder / f"data/{number:05}.txt").touch()
    assert listed(viewer_client, session) == ["data", "a.txt"]
    with django_assert_max_num_queries(15):
        names = listed(viewer_client, session, folder="data")
    assert (len(names), names[:2]) == (100, ["deep", "00000.txt"])
    assert listed(viewer_client, session, folder="data", page=101) == ["09999.txt"]
    assert listed(viewer_client, session, q="needle DEEP") == ["data/deep/Needle.txt"]


@pytest.mark.parametrize(
    ("name", "content", "shown"),
    [
        ("a.MD", b"# Plan\n<script>alert(1)</script>", "<h3>Plan</h3>"),
        ("a.csv", '\ufeffname;price\r\n"<script>alert(1)";1,5\r\n'.encode(), "<td>1,5</td>"),
        ("long.csv", b"a,b\n" * 500, "The table has more rows"),
        ("a.html", b"<script>alert(1)</script>", "&lt;script&gt;alert(1)"),
        ("a.svg", b"<svg><script>alert(1)</script></svg>", "&lt;svg&gt;"),
        ("fake.png", b"<script>alert(1)</script>", "&lt;script&gt;alert(1)"),
        ("a.png", PNG, 'alt="a.png"'),
        ("a.pdf", pdf_with("Quarterly figures"), "Quarterly figures"),
        ("binary.csv", bytes(range(256)), "No preview"),
        ("big.txt", b"line\n" * 1_000_000, "The preview ends here"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_previews_suit_the_file_and_keep_text_as_text(viewer_client, session, name, content, shown):
    upload(session, name, content)
    page = viewer_client.get(url("session-file", session, name)).text
    assert shown in page
    assert "<script>alert" not in page
    assert len(page) < 200_000


def test_each_version_has_its_author_its_diff_and_its_download(
    worker, model_server, team, roundtable, viewer_client
):
    hire(team, "chair", name="Chair", tools=["edit_file"])
    session = roundtable()
    first = upload(session, "plan.txt", b"ship in May\n")
    model_server.script = in_turn(call("edit_file", path="plan.txt", old="May", new="June"))
    run = wait_for(ask(session), "completed")

    page = viewer_client.get(url("session-file", session, "plan.txt"))
    assert [version.author for version in page.context["page"]] == ["Chair", "owner"]
    change = viewer_client.get(page.request["PATH_INFO"], {"version": run.file_versions.get().id}).text
    assert "-ship in May" in change
    assert "+ship in June" in change
    assert url("turn", run.turns.get()) in change
    address = url("download-file", session, "plan.txt")
    assert downloaded(viewer_client.get(address)) == b"ship in June\n"
    assert downloaded(viewer_client.get(address, {"version": first.id})) == b"ship in May\n"


def test_a_deleted_file_can_be_found_and_downloaded(
    sandbox, worker, model_server, team, roundtable, viewer_client
):
    hire(team, "chair", tools=["run_shell"])
    session = roundtable()
    upload(session, "old.txt", b"precious")
    model_server.script = in_turn(call("run_shell", command="rm old.txt"))
    deletion = wait_for(ask(session), "completed").file_versions.get()
    assert (listed(viewer_client, session), listed(viewer_client, session, deleted="")) == ([], ["old.txt"])
    assert "This file was deleted" in viewer_client.get(url("session-file", session, "old.txt")).text
    response = viewer_client.get(url("download-file", session, "old.txt"), {"version": deletion.id})
    assert downloaded(response) == b"precious"


@pytest.mark.parametrize("name", ["page.html", "a.svg", 'a"; b\r\nX: y.txt', "end\n", "计划 #1?%.txt"])
def test_a_download_is_an_attachment_whatever_its_name(viewer_client, session, folder, name):
    (folder / name).write_text("<svg/>")
    assert listed(viewer_client, session) == [name]
    assert viewer_client.get(url("session-file", session, name)).status_code == 200
    response = viewer_client.get(url("download-file", session, name))
    assert downloaded(response) == b"<svg/>"
    assert response["Content-Type"] == "application/octet-stream"
    assert response["X-Content-Type-Options"] == "nosniff"
    disposition = response["Content-Disposition"]
    assert disposition.startswith("attachment; filename")
    assert disposition.isascii()
    assert disposition.isprintable()


def test_a_growing_file_is_sent_at_its_announced_length(viewer_client, session, folder):
    (folder / "log").write_text("abc")
    response = viewer_client.get(url("download-file", session, "log"))
    (folder / "log").write_text("abcdef")
    assert (downloaded(response), response["Content-Length"]) == (b"abc", "3")


def test_nothing_outside_the_workspace_can_be_seen(owner_client, roundtable, session, folder, tmp_path):
    (outside := tmp_path / "outside.txt").write_text("private")
    other = roundtable()
    foreign = upload(other, "notes.txt", b"private")
    upload(session, "notes.txt", b"ours")
    (folder / "link").symlink_to(outside)
    (folder / "linked").symlink_to(tmp_path)
    paths = [f"../{other.id}/notes.txt", str(outside), "link", "linked/outside.txt", "a\0b", "."]
    for name in ("session-file", "download-file"):
        for path in paths:
            assert owner_client.get(url(name, session, path)).status_code == 404, path
        assert owner_client.get(url(name, session, "notes.txt"), {"version": foreign.id}).status_code == 404
    assert listed(owner_client, session, folder=f"../{other.id}") == []
    response = owner_client.get(url("download-workspace", session))
    assert response["Content-Disposition"] == 'attachment; filename="launch-plan.zip"'
    archive = zipfile.ZipFile(io.BytesIO(downloaded(response)))
    assert {name: archive.read(name) for name in archive.namelist()} == {"notes.txt": b"ours"}


def test_word_and_excel_files_are_previewed_as_their_text(viewer_client, session):
    from docx import Document
    from openpyxl import Workbook

    letter, book = Document(), Workbook()
    letter.add_paragraph("Dear <b>Zoë</b>")
    book.active.append(["tea", 3])
    for name, document, shown in [("a.docx", letter, "Dear &lt;b&gt;Zoë"), ("a.XLSX", book, "tea,3")]:
        upload(session, name, saved(document))
        assert shown in viewer_client.get(url("session-file", session, name)).text
