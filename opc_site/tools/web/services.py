"""Choosing a team's web search provider."""

import asyncio

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from opc_site.teams.addresses import check_url
from opc_site.teams.models import Team
from opc_site.teams.secrets import encrypt
from opc_site.tools.models import WebSearch
from opc_site.tools.tool import ToolError
from opc_site.tools.web.searching import OWN_ADDRESSES, search

KEY_CHARACTERS = 1_000


def web_search_of(team: Team) -> WebSearch | None:
    return WebSearch.objects.filter(team=team).first()


def prepare_web_search(*, team: Team, provider: str, url: str = "", key: str = "") -> WebSearch:
    """Validates, and looks the address up. With no key, the stored one stays if it goes to the same place."""
    setting = WebSearch(team=team, provider=provider, url=url)
    setting.clean_fields()
    hosted = provider in OWN_ADDRESSES
    if url or not hosted:
        try:
            check_url(url)
        except ValidationError as error:
            raise ValidationError({"url": error}) from None
    if len(key) > KEY_CHARACTERS or not (key.isascii() and key.isprintable()):
        raise ValidationError({"key": _("A key is one short line of ASCII text.")})
    stored = WebSearch.objects.filter(team=team, provider=provider, url=url).first()
    setting.encrypted_key = encrypt(key) or (stored.encrypted_key if stored else "")
    if hosted and not setting.encrypted_key:
        raise ValidationError({"key": _("Enter the key. A stored key is not sent anywhere new.")})
    return setting


def save_web_search(*, setting: WebSearch) -> WebSearch:
    values = {"provider": setting.provider, "url": setting.url, "encrypted_key": setting.encrypted_key}
    return WebSearch.objects.update_or_create(team=setting.team, defaults=values)[0]


def remove_web_search(*, team: Team) -> None:
    WebSearch.objects.filter(team=team).delete()


def try_web_search(*, team: Team) -> tuple[bool, str]:
    """Runs one real search. Gives whether it worked, and what to tell the person."""
    try:
        hits = asyncio.run(search(web_search_of(team), "Wikipedia"))
    except ToolError as error:
        return False, str(error)
    if not hits:
        return False, _("It answered, but found nothing for “Wikipedia”. Check its address and engines.")
    return True, _("It works. The first result for “Wikipedia” is %s") % hits[0].url
