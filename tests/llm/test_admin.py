from opc_site.llm import services
from opc_site.llm.models import Price, Provider
from tests.llm.calling import KEY, opened


def test_operator_edits_a_provider_under_the_same_rules(operator_client, team, server):
    fields = {"kind": "compatible", "base_url": server.url, "concurrency": 4}
    new = {"team": team.id, "slug": "ours", "api_key": KEY}
    assert operator_client.post("/admin/llm/provider/add/", fields | new).status_code == 302
    provider = Provider.objects.get()
    address = f"/admin/llm/provider/{provider.id}/"
    page = operator_client.get(address + "change/").text
    assert KEY not in page and provider.encrypted_key not in page
    assert (
        "Enter the key again"
        in operator_client.post(address + "change/", fields | {"base_url": server.root}).text
    )
    operator_client.post(address + "change/", fields | {"concurrency": 9})
    model = opened(team, "ours:a")
    assert (model.concurrency, model.endpoint.api_key) == (9, KEY)
    services.set_default_model(team=team, model="ours:a")
    assert "Choose another default" in operator_client.post(address + "delete/", {"post": "yes"}).text
    assert Provider.objects.exists()


def test_operator_edits_a_price_under_the_same_rules(operator_client, team):
    fields = {"team": team.id, "input_usd": 1, "output_usd": 2}
    assert "no provider" in operator_client.post("/admin/llm/price/add/", fields | {"model": "x:a"}).text
    operator_client.post("/admin/llm/price/add/", fields | {"model": "OpenAI:a"})
    operator_client.post(f"/admin/llm/price/{Price.objects.get().id}/change/", fields | {"model": "OpenAI:b"})
    assert Price.objects.get().model == "openai:b"
