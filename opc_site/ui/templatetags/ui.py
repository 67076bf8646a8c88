"""The components and filters of docs/design-system.md."""

import re
from functools import cache
from typing import Any
from zlib import crc32

from django.core.paginator import Page
from django.template import Context, Library
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.text import capfirst
from lucide.templatetags.lucide import lucide

from opc_site import limits
from opc_site.ui import formats, navigation, statuses

register = Library()

AVATAR_HUES = 8
DIFF_LINES = {"@@": "meta", "+": "added", "-": "removed"}

for formatter in (formats.money, formats.tokens, formats.duration, formats.ago):
    register.filter(formatter)


@register.filter
def markdown(text: str | None) -> str:
    # Template libraries load in every process, and only those that serve pages need the parser.
    from opc_site.ui.markdown import markdown

    return markdown(text)


@cache
def drawn(name: str) -> str:
    attributes: dict[str, Any] = {"class": f"icon icon-{name}", "aria_hidden": "true"}
    return lucide(name, size=16, **attributes)


@register.simple_tag
def icon(name: str) -> str:
    return drawn(name)


@register.simple_tag
def badge(status: str, label: str = "", tone: str = "", icon: str = "") -> str:
    usual_tone, usual_icon = statuses.STATUSES.get(status, statuses.PLAIN)
    label = label or capfirst(status.replace("_", " "))
    return format_html(
        '<span class="badge tone-{}">{}{}</span>', tone or usual_tone, drawn(icon or usual_icon), label
    )


@register.simple_tag
def avatar(name: object, size: str = "medium") -> str:
    words = re.findall(r"[^\W_]+", str(name))
    initials = "".join(word[0] for word in words[:2]).upper()
    hue = crc32(" ".join(words).lower().encode()) % AVATAR_HUES
    return format_html('<span class="avatar {} hue-{}" aria-hidden="true">{}</span>', size, hue, initials)


@register.simple_block_tag
def page_header(content: str, title: str, subtitle: str = "", back: str = "", back_label: str = "") -> str:
    values = {"title": title, "subtitle": subtitle, "back": back, "back_label": back_label}
    return render_to_string("components/page_header.html", {**values, "actions": content})


@register.simple_block_tag
def empty_state(content: str, icon: str, title: str, text: str = "") -> str:
    values = {"icon": icon, "title": title, "text": text, "actions": content}
    return render_to_string("components/empty_state.html", values)


@register.simple_block_tag
def notice(content: str, tone: str = "info", title: str = "") -> str:
    values = {"tone": tone, "icon": statuses.NOTICE_ICONS[tone], "title": title, "content": content}
    return render_to_string("components/notice.html", values)


@register.inclusion_tag("components/secret.html")
def secret(value: str, title: str, text: str = "") -> dict[str, Any]:
    return {"value": value, "title": title, "text": text}


@register.inclusion_tag("components/copy_button.html")
def copy_button(value: str, label: str = "") -> dict[str, Any]:
    return {"value": value, "label": label}


@register.inclusion_tag("components/confirm_button.html")
def confirm_button(url: str, label: str, question: str, detail: str = "", style: str = "") -> dict[str, Any]:
    return {"url": url, "label": label, "question": question, "detail": detail, "style": style}


@register.inclusion_tag("components/drop_zone.html")
def drop_zone(url: str, label: str, hint: str = "") -> dict[str, Any]:
    most = {"upload_bytes": limits.UPLOAD_BYTES, "upload_files": limits.FORM_FILES}
    return {
        "url": url,
        "label": label,
        "hint": hint,
        "upload_megabytes": limits.UPLOAD_BYTES // limits.MB,
        **most,
    }


@register.inclusion_tag("components/pagination.html", takes_context=True)
def pagination(context: Context, page: Page[Any]) -> dict[str, Any]:
    return {"page": page, "request": context["request"]}


@register.simple_tag
def code(text: str) -> str:
    return format_html('<pre class="code" tabindex="0"><code>{}</code></pre>', text)


@register.inclusion_tag("components/diff.html")
def diff(unified: str) -> dict[str, Any]:
    def kind(number: int, line: str) -> str:
        # Further down, these start a changed line that itself begins with two signs.
        if number < 2 and line.startswith(("--- ", "+++ ")):
            return "meta"
        return next((kind for start, kind in DIFF_LINES.items() if line.startswith(start)), "same")

    lines = unified.replace("\r\n", "\n").removesuffix("\n").split("\n")
    return {"lines": [(kind(number, line), line) for number, line in enumerate(lines)]}


@register.inclusion_tag("components/sidebar.html", takes_context=True)
def sidebar(context: Context) -> dict[str, Any]:
    request = context["request"]
    sections = [
        render_to_string(section.template, section.context(request), request)
        for section in navigation.sidebar_sections
    ]
    items = navigation.offered(navigation.nav_items, request)
    return {"request": request, "items": items, "sections": sections}


@register.simple_tag(takes_context=True)
def settings_tabs(context: Context) -> list[dict[str, Any]]:
    return navigation.offered(navigation.settings_tabs, context["request"])
