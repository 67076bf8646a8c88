import pytest
from django.core.management import call_command

from opc_site import home
from opc_site.engine.models import SavedSettings
from opc_site.llm.models import Provider
from opc_site.operations import keys
from opc_site.teams.secrets import UnreadableSecret, cipher, decrypt, encrypt
from opc_site.tools.models import McpServer

pytestmark = pytest.mark.usefixtures("own_home")


@pytest.fixture
def read_secrets(team):
    """Two are in columns that nothing marks as secret, as a later feature's might be."""
    Provider.objects.create(team=team, slug="own", kind="openai", encrypted_key=encrypt("a"))
    McpServer.objects.create(team=team, slug="mcp", url="https://example.com", secrets=encrypt("b"))
    SavedSettings.objects.create(
        team=team, slug="x", description=encrypt("c"), settings={"deep": [encrypt("d")]}
    )

    def read():
        saved = SavedSettings.objects.get(slug="x")
        stored = [Provider.objects.get().encrypted_key, McpServer.objects.get().secrets]
        return "".join(map(decrypt, [*stored, saved.description, saved.settings["deep"][0]]))

    return read


def restart(settings):
    settings.SECRET_KEY = home.secret_key(settings.OPC_HOME)
    settings.SECRET_KEY_FALLBACKS = home.old_keys(settings.OPC_HOME)


def test_rotation_moves_every_secret_to_a_new_key_and_signs_out(read_secrets, settings, owner_client, capsys):
    call_command("rotatekey")

    assert "new key: 4." in capsys.readouterr().out
    with pytest.raises(UnreadableSecret):
        read_secrets()
    assert owner_client.get("/").status_code == 302
    restart(settings)
    assert (read_secrets(), settings.SECRET_KEY_FALLBACKS) == ("abcd", [])


def test_a_rotation_that_is_cut_short_loses_nothing(read_secrets, settings, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(keys, "encrypt_again", lambda _keys: 1 / 0)
        call_command("rotatekey")
    restart(settings)
    assert read_secrets() == "abcd"

    call_command("rotatekey")
    restart(settings)
    assert (read_secrets(), settings.SECRET_KEY_FALLBACKS) == ("abcd", [])


def test_a_key_from_the_environment_needs_the_right_old_one(read_secrets, settings, monkeypatch, capsys):
    old, settings.SECRET_KEY = settings.SECRET_KEY, "new"
    monkeypatch.setenv("OPC_SECRET_KEY", "new")
    for settings.SECRET_KEY_FALLBACKS, told in ([], "only you can change"), (["typo"], "1 in llm_provider"):
        with pytest.raises(SystemExit, match="1"):
            call_command("rotatekey")
        assert told in capsys.readouterr().err

    settings.SECRET_KEY_FALLBACKS = [old]
    call_command("rotatekey")

    settings.SECRET_KEY_FALLBACKS = []
    assert read_secrets() == "abcd"
    assert cipher("new").decrypt(Provider.objects.get().encrypted_key) == b"a"
