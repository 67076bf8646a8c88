"""What every API view stands on: a token, a role, one team's rows, and one effect for one key."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from rest_framework.exceptions import NotAuthenticated, NotFound, ParseError, PermissionDenied
from rest_framework.generics import GenericAPIView
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ViewSetMixin

from opc_site.teams.idempotency import KeyedRequest, fingerprint
from opc_site.teams.models import Member, Role, Team


class ApiRequest(Request):
    """For annotations: the request that a handler of a `TeamView` gets."""

    member: Member
    team: Team


class TeamView(GenericAPIView):
    request: ApiRequest

    read_role = Role.VIEWER
    write_role = Role.MEMBER
    # The path from `queryset`'s model to its team.
    team_field = "team"
    # The unique field that lists are sorted and paged by.
    ordering = "id"
    # Whether the reply to a POST is kept for its Idempotency-Key.
    keyed = True

    def prepare(self, request: ApiRequest) -> None:
        """Override to do a POST's slow work, and keep the result on `self`.

        With an Idempotency-Key the handler runs inside a transaction. This runs before it opens.
        """

    def get_queryset(self) -> QuerySet[Any]:
        return super().get_queryset().filter(**{self.team_field: self.request.team})

    def valid(self, serializer_class: Any = None, **kwargs: Any) -> dict[str, Any]:
        """The request's body, validated by the given serializer or else the view's."""
        serializer_class = serializer_class or self.get_serializer_class()
        serializer = serializer_class(data=self.request.data, context=self.get_serializer_context(), **kwargs)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def initial(self, request: Any, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        # PostgreSQL refuses to so much as compare with a NUL.
        if "\x00" in request.path:
            raise NotFound
        if "%00" in request.META.get("QUERY_STRING", ""):
            raise ParseError(_("Text cannot hold the NUL character. Remove it."))
        if request.method == "POST" and self.keyed and (handler := getattr(self, "post", None)):
            self.post = partial(self._post_once, handler)

    def check_permissions(self, request: Any) -> None:
        if request.auth is None:
            raise NotAuthenticated(_("Send a token, as `Authorization: Bearer TOKEN`."))
        request.member, request.team = request.auth, request.auth.team
        role = self.read_role if request.method in SAFE_METHODS else self.write_role
        if not request.member.can(role):
            raise PermissionDenied(
                _("This takes the %(needed)s role, and yours is %(role)s. An owner can change it.")
                % {"needed": role, "role": request.member.role}
            )

    def _post_once(
        self, handler: Callable[..., HttpResponse], request: ApiRequest, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        key = request.META.get("HTTP_IDEMPOTENCY_KEY")
        if not key:
            self.prepare(request)
            return handler(request, *args, **kwargs)

        def effect() -> HttpResponse:
            response: Any = handler(request, *args, **kwargs)
            if isinstance(response, Response):
                self.finalize_response(request, response).render()
            return response

        keyed = KeyedRequest(request.member, key, fingerprint(request.get_full_path(), request.data))
        return keyed.perform(effect, partial(self.prepare, request))


class TeamViewSet(ViewSetMixin, TeamView):
    pass


class UnknownRoute(TeamView):
    schema = None
    write_role = Role.VIEWER

    def http_method_not_allowed(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        raise NotFound(_("No such route. Routes end with a slash, and /api/v1/schema/ lists them."))

    options = http_method_not_allowed
