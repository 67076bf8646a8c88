import io
import zipfile

import pytest
from asgiref.sync import async_to_sync
from django.core.files.uploadedfile import SimpleUploadedFile

from opc_site import limits
from opc_site.tools.workspace import Workspace


@pytest.fixture
def session(roundtable):
    return roundtable()


def upload(api, session, name, content, **options):
    file = SimpleUploadedFile(name, content)
    return api.post(f"sessions/{session.id}/files/", {"file": file}, format="multipart", **options)


@async_to_sync
async def bytes_of(response):
    return b"".join([chunk async for chunk in response.streaming_content])


@pytest.mark.parametrize(
    ("name", "content"),
    [("page.html", b"<script>1</script>"), ("计划 1.bin", b"\xff\x00" * 9), ("empty", b"")],
)
def test_an_upload_is_listed_and_comes_back_only_as_an_attachment(api, session, name, content):
    stored = upload(api, session, name, content)
    assert (stored.status_code, stored.json()) == (201, {"path": name, "size": len(content)})
    assert api.get(f"sessions/{session.id}/files/").json()["results"] == [stored.json()]
    response = api.get(f"sessions/{session.id}/files/{name}", HTTP_ACCEPT="text/html")
    assert bytes_of(response) == content
    assert response["Content-Disposition"].startswith("attachment")
    assert response["Content-Type"] == "application/octet-stream"
    assert response["X-Content-Type-Options"] == "nosniff"


def test_each_write_has_a_version_with_its_author_bytes_and_diff(api, session):
    for name, content in [("a.txt", b"one\n"), ("b.txt", b"other\n"), ("a.txt", b"two\n")]:
        upload(api, session, name, content)
    versions = f"sessions/{session.id}/versions/"
    new, old = api.get(f"{versions}?path=a.txt").json()["results"]
    assert (new["uploaded_by"], new["agent"], new["before"]) == ("owner", None, old["after"])
    assert bytes_of(api.get(f"{versions}{old['id']}/content/")) == b"one\n"
    assert api.get(f"{versions}{new['id']}/diff/").json()["diff"].endswith("-one\n+two\n")


def test_the_workspace_comes_as_a_zip(api, session):
    upload(api, session, "a.txt", b"one")
    archive = zipfile.ZipFile(io.BytesIO(bytes_of(api.get(f"sessions/{session.id}/zip/"))))
    assert {name: archive.read(name) for name in archive.namelist()} == {"a.txt": b"one"}


def test_a_download_stays_inside_the_workspace(api, session, roundtable):
    other = roundtable()
    upload(api, other, "private.txt", b"private")
    outside, root = Workspace(other.id).root / "private.txt", Workspace(session.id).create()
    (root / "link").symlink_to(outside)
    (root / "folder").mkdir()
    for path in [f"../{other.id}/private.txt", outside, "link", "folder", "absent", "a%00b", "x" * 2000]:
        assert api.get(f"sessions/{session.id}/files/{path}").status_code == 404, path


def test_an_upload_announced_as_too_large_is_refused_unread(api, session):
    unread = io.BytesIO(b"body")
    announced = {"CONTENT_LENGTH": str(limits.UPLOAD_BYTES + limits.MB), "wsgi.input": unread}
    response = upload(api, session, "big", b"", HTTP_IDEMPOTENCY_KEY="k", **announced)
    assert (response.status_code, unread.tell()) == (413, 0)
    assert "100 MB" in response.json()["detail"]


def test_a_file_one_byte_past_the_limit_is_refused(api, session, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 1000)
    assert upload(api, session, "big", b"x" * 1001).status_code == 413
    assert upload(api, session, "fits", b"x" * 1000).status_code == 201
    assert [file.path for file in Workspace(session.id).list()] == ["fits"]


def test_an_upload_is_one_multipart_file(api, session):
    path = f"sessions/{session.id}/files/"
    two = [SimpleUploadedFile(name, b"x") for name in "ab"]
    for body in ({}, {"file": "text"}, {"file": two}):
        assert list(api.post(path, body, format="multipart").json()) == ["file"]
    assert api.post(path, {"file": "text"}).status_code == 415
    assert api.post(path, b"torn", content_type="multipart/form-data").status_code == 400
    assert not Workspace(session.id).list()


def test_a_repeated_upload_does_not_undo_a_later_one(api, session):
    upload(api, session, "a.txt", b"one", HTTP_IDEMPOTENCY_KEY="k")
    upload(api, session, "a.txt", b"two")
    assert upload(api, session, "a.txt", b"one", HTTP_IDEMPOTENCY_KEY="k")["Idempotent-Replayed"]
    assert bytes_of(api.get(f"sessions/{session.id}/files/a.txt")) == b"two"
