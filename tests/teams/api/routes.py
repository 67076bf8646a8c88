"""Views with a visible effect, for what the real routes cannot show: slow work, failures, uploads."""

from decimal import Decimal

from django.core.exceptions import ValidationError
from django.db import connection
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template import RequestContext, Template
from django.urls import path
from rest_framework import serializers
from rest_framework.exceptions import Throttled
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from opc_site import urls
from opc_site.errors import Conflict, TooLarge
from opc_site.teams.access import team_page
from opc_site.teams.api.base import TeamView
from opc_site.teams.api.codec import JsonParser
from opc_site.teams.api.fields import TeamSlugField
from opc_site.teams.idempotency import once
from opc_site.teams.models import Member, Team
from opc_site.teams.services import free_slug

ERRORS = {
    "field": lambda: ValidationError({"name": "No."}),
    "plain": lambda: ValidationError("No."),
    "conflict": lambda: Conflict("No."),
    "large": lambda: TooLarge("No."),
    "often": lambda: Throttled(wait=3),
}


def take_effect():
    return Team.objects.create(name="effect", slug=free_slug("effect")).slug


def effects():
    return Team.objects.filter(name="effect").count()


class Act(TeamView):
    parser_classes = [JsonParser, MultiPartParser]
    prepared = []
    barrier = None

    def prepare(self, request):
        self.prepared.append(connection.in_atomic_block)
        if self.barrier:
            self.barrier.wait(20)

    def post(self, request):
        slug = take_effect()
        if error := request.data.get("raise"):
            raise ERRORS[error]()
        upload = request.FILES.get("file")
        reply = {"effect": slug, "file": upload and upload.read().decode()}
        return Response(reply, status=request.data.get("status", 201))


class Numbers(TeamView):
    def get(self, request):
        return Response({"n": 10**30 if request.query_params else Decimal("0.00000012")})


class Files(TeamView):
    ordering = "path"

    def get(self, request):
        return self.get_paginated_response(self.paginate_queryset([{"path": name} for name in "cadb"]))


class Reference(serializers.Serializer):
    member = TeamSlugField("id", queryset=Member.objects.all())


class Refer(TeamView):
    def post(self, request):
        return Response({"role": self.valid(Reference)["member"].role})


@team_page()
@once
def page(request):
    if request.method == "POST":
        return redirect(f"/{take_effect()}/")
    return HttpResponse(Template("{% load once %}{% once_field %}").render(RequestContext(request)))


urlpatterns = [
    path("api/v1/act/", Act.as_view()),
    path("api/v1/numbers/", Numbers.as_view()),
    path("api/v1/files/", Files.as_view()),
    path("api/v1/refer/", Refer.as_view()),
    path("page/", page),
    *urls.urlpatterns,
]
