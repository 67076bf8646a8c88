def test_settings_show_the_public_addresses_and_the_models(viewer_client, settings):
    settings.OPC_URL = "https://opc.example.com"
    page = viewer_client.get("/settings/connect/").text
    for shown in ("https://opc.example.com/mcp", "https://opc.example.com/v1", "second-opinion"):
        assert shown in page
