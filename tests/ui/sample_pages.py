"""The site's routes, with a few pages in front that use the guard and every component."""

from django import forms
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.template import engines
from django.urls import path

from opc_site import urls
from opc_site.errors import Conflict, TooLarge
from opc_site.teams.access import team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.models import Role
from opc_site.ui.statuses import STATUSES

REFUSALS = {
    "invalid": ValidationError({"name": "Bad name.", "slug": "Bad slug."}),
    "conflict": Conflict("This run has ended."),
    "large": TooLarge("Too much."),
}

GALLERY = """
{% extends "base.html" %}{% load ui %}
{% block title %}Gallery{% endblock %}
{% block content %}
  {% page_header "Gallery" subtitle="Every component" back="/" %}
    <button class="button" hx-post="/refuse/conflict/" hx-target="#parts">Stop</button>
    <button class="button primary" hx-get="/sign-out/nothing/" hx-target="#parts">Open</button>
  {% endpage_header %}
  <div id="parts" class="stack">
    <div class="row">{% for status in statuses %}{% badge status %}{% avatar status %}{% endfor %}</div>
    {% notice "warning" text %}<p class="muted">{{ request.member.created_at|ago }}</p>{% endnotice %}
    {% empty_state "bot" text text %}{% confirm_button "/" text text text %}{% endempty_state %}
    {% secret text text %}{% code text %}{% diff changes %}{% badge text %}{% avatar text %}
    <div class="prose">{{ prose|markdown }}</div>
    <form class="stack">{{ form }}</form>
    {% pagination page %}
  </div>
{% endblock %}
"""


class SampleForm(forms.Form):
    name = forms.CharField(help_text="What people call it.")
    kind = forms.ChoiceField(choices=[("a", "One"), ("b", "Two")], widget=forms.RadioSelect)
    shared = forms.BooleanField(required=False)


@team_page()
def gallery(request):
    text = request.GET.get("text", "Words")
    form = SampleForm({"name": text, "kind": "a"})
    form.is_valid()
    for refusal in REFUSALS.values():
        with errors_on(form):
            raise refusal
    context = {
        "text": text,
        "form": form,
        "statuses": STATUSES,
        "changes": f"@@ -1 +1 @@\n-old\n+{text}",
        "prose": f"# {text}\n![chart](https://example.com/a.png)\n\n|a|b|\n|-|-:|\n|1|2|\n\n    {'x' * 300}",
        "page": Paginator(range(150), 50).get_page(2),
    }
    return HttpResponse(engines["django"].from_string(GALLERY).render(context, request))


@team_page(role=Role.MEMBER)
def refuse(request, kind):
    raise REFUSALS[kind]


@team_page()
def echo(request):
    return HttpResponse(request.POST["text"])


urlpatterns = [
    path("", gallery),
    path("refuse/<kind>/", refuse),
    path("echo/", echo),
    *urls.urlpatterns,
]
