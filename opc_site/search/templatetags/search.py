from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from opc_site.search.commands import Command, commands_for
from opc_site.search.excerpts import places
from opc_site.teams.models import Member

register = template.Library()


@register.filter
def marked(text: str, query: str) -> SafeString:
    """The text, escaped, with the query's words highlighted."""
    pairs, done = [], 0
    for start, end in places(text, query):
        pairs.append((text[done:start], text[start:end]))
        done = end
    return format_html("{}{}", format_html_join("", "{}<mark>{}</mark>", pairs), text[done:])


@register.simple_tag
def keyed_commands(member: Member) -> list[Command]:
    return [command for command in commands_for(member) if command.keys]
