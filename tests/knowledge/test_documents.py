import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from opc_site import limits
from opc_site.knowledge.models import Document, Passage
from opc_site.knowledge.services import create_note
from tests.support.api import api_for
from tests.support.tool_calls import pdf_with


def upload(api, name, content, **more):
    return api.post("knowledge/", {"file": SimpleUploadedFile(name, content), **more}, format="multipart")


def found(api, query):
    return [
        (each["title"], each["place"])
        for each in api.get("knowledge/search/", {"q": query}).json()["results"]
    ]


def test_a_question_finds_the_passage_with_its_rare_words(api, team):
    for number in range(8):
        create_note(
            team=team, title=f"Memo {number}", text="The customer policy is that a customer has a policy."
        )
    create_note(
        team=team, title="Terms", text="# Shipping\nTwo days.\n# Money\nOrders are refunded in 30 days."
    )
    create_note(team=team, title="手册", text="公司的退款政策：客户可以在三十天内申请。使用VPN登录。")
    create_note(team=team, title="Menu", text="Crème brûlée at the CAFÉ, Привет")

    assert found(api, "What is our customer policy on refunds?")[0] == ("Terms", "Money")
    for query in ["退款", "我们的退款政策是什么", "款", "请", "vpn", "ＶＰＮ"]:
        assert found(api, query) == [("手册", "")], query
    assert found(api, "creme") == found(api, "café") == found(api, "привет") == [("Menu", "")]
    assert found(api, "款退") == found(api, "zebra") == []


def test_a_file_is_cited_by_page_and_replaced_by_its_next_upload(api):
    first = upload(api, "prices.pdf", pdf_with("Welcome", "Widgets cost nine dollars"), title="Prices").json()
    assert found(api, "widget") == [("Prices", "Page 2")]
    assert upload(api, "prices.pdf", "Gadgets only".encode("utf-16")).json()["id"] == first["id"]
    assert (found(api, "widget"), found(api, "gadget")) == ([], [("Prices", "")])

    route = f"knowledge/{first['id']}/"
    assert api.patch(route, {"text": "Other"}).status_code == 400
    assert api.patch(route, {"title": "Tariff"}).json()["text"] == "Gadgets only"
    assert found(api, "tariff") == [("Tariff", "")]
    assert api.delete(route).status_code == 204
    assert found(api, "gadget") == api.get("knowledge/").json()["results"] == []


def test_a_long_text_is_cut_with_nothing_lost(team):
    text = "# One\n## Two\n" + "A sentence here. " * 300 + "\n```\n# code\n```\n" + "字" * 3000 + "\n# End"
    passages = list(create_note(team=team, title="Long", text=text).passages.order_by("number"))
    assert "".join("".join(each.text.split()) for each in passages) == "".join(text.split())
    assert max(len(each.text) for each in passages) <= 1200
    assert {each.place for each in passages} == {"Two", "End"}


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        (lambda: "发货政策。所有订单在两个工作日内发货。".encode("gbk"), 400, "UTF-8"),
        (lambda: bytes(range(32)) * 100, 400, "binary"),
        (lambda: b" \n", 400, "empty"),
        (lambda: b"%PDF-1.7 cut short", 400, "damaged"),
        (lambda: pdf_with(""), 400, "scan"),
        (lambda: b"x" * (limits.KNOWLEDGE_BYTES + 1), 413, "5 MB"),
        (lambda: b"# a\nb\n" * (limits.KNOWLEDGE_PASSAGES + 1), 413, "10,000"),
    ],
)
def test_a_refused_file_says_why_and_leaves_the_earlier_one(api, content, status, cause):
    upload(api, "file", b"Kept")
    refusal = upload(api, "file", content())
    assert (refusal.status_code, cause in refusal.text) == (status, True), refusal.text
    assert Document.objects.get().text == Passage.objects.get().text == "Kept"


def test_knowledge_is_the_teams_own_and_viewers_only_read(
    api, viewer, viewer_client, stranger, stranger_client
):
    note = api.post("knowledge/", {"title": "Plan", "text": "Secret <script>x</script>"}).json()["id"]
    api.post("skills/", {"name": "voice", "instructions": "Plain."})
    outsider = api_for(stranger)
    assert found(outsider, "secret") == outsider.get("skills/").json()["results"] == []
    for path in (f"knowledge/{note}/", "skills/voice/"):
        assert outsider.get(path).status_code == outsider.delete(path).status_code == 404
        assert api_for(viewer).delete(path).status_code == 403
    for page in (f"/knowledge/{note}/", "/knowledge/skills/voice/"):
        assert (
            stranger_client.get(page).status_code == stranger_client.post(f"{page}delete/").status_code == 404
        )
        assert "<script>x" not in viewer_client.get(page, {"passage": "²"}).text
        assert (
            viewer_client.post(f"{page}edit/").status_code
            == viewer_client.post(f"{page}delete/").status_code
            == 403
        )
    for page in ("/knowledge/", "/knowledge/skills/", "/knowledge/agents/"):
        assert viewer_client.post(page).status_code == 403


def test_the_admin_writes_through_the_services(api, team, operator_client):
    operator_client.post("/admin/knowledge/document/add/", {"team": team.id, "title": "A", "text": "apples"})
    page = f"/admin/knowledge/document/{Document.objects.get().id}"
    operator_client.post(f"{page}/change/", {"title": "B", "text": "pears"})
    assert (found(api, "apples"), found(api, "pears")) == ([], [("B", "")])

    operator_client.post(
        "/admin/agents/skill/add/", {"team": team.id, "name": "voice", "instructions": "Plain."}
    )
    skill, writer = f"/admin/agents/skill/{team.skills.get().id}", team.agents.get(slug="opc-writer")
    operator_client.post(f"{skill}/change/", {"instructions": "Short.", "agents": [writer.id]})
    assert list(team.agents.filter(has_skills=True)) == [writer]
    for row in (page, skill):
        assert operator_client.get(f"{row}/change/").status_code == 200
        assert operator_client.get(f"{row.rpartition('/')[0]}/").status_code == 200
        assert operator_client.post(f"{row}/delete/", {"post": "yes"}).status_code == 302
    assert not (found(api, "pears") or team.agents.filter(has_skills=True))
