"""Walks the whole URL table as nobody, as a viewer and as another team's owner."""

import re
from collections import defaultdict

import pytest
from django.db import connection
from django.urls import resolve
from django.utils.functional import SimpleLazyObject

from tests.access import careless
from tests.access.routes import PUBLIC, VIEWERS_MAY_SEND, all_routes
from tests.access.world import FILE, PRIVATE, SEARCHED, fill, undone
from tests.engine.records.visiting import downloaded
from tests.support.api import api_for
from tests.support.people import client_for

DECLARED = "tests/access/routes.py"
WRITE = re.compile(r'\s*(INSERT|UPDATE|DELETE)\b(?! "teams_token" SET "last_used_at")')


class NoticeForms:
    """Middleware that tells a page which ignores a POST from one which takes it and finds it invalid."""

    def __init__(self, get_response):
        self.get_response = get_response

    def __call__(self, request):
        request.read_form = False
        return self.get_response(request)

    def process_view(self, request, view, args, kwargs):
        def read(form):
            request.read_form = True
            return form

        if request.content_type == "multipart/form-data":
            form = request.POST
            request.POST = SimpleLazyObject(lambda: read(form))


class Visitor:
    def __init__(self, pages, api):
        self.pages, self.api = pages, api
        pages.raise_request_exception = api.raise_request_exception = False

    def visit(self, route, method, path):
        client, writes = self.api if route.is_api else self.pages, []

        def notice(execute, sql, *rest):
            writes.extend(WRITE.findall(sql))
            return execute(sql, *rest)

        data = None if method == "GET" else {"field": "value"}
        cookies = client.cookies.copy()
        with undone(), connection.execute_wrapper(notice):
            reply = getattr(client, method.lower())(f"{path}?q={SEARCHED}&path={FILE}", data)
            body = downloaded(reply) if reply.streaming and reply.is_async else reply.getvalue()
        client.cookies.clear()
        client.cookies.update(cookies)
        reply.shown, reply.wrote = body.decode(errors="replace"), bool(writes)
        return reply


class Walk:
    """Each `check_` method yields what is wrong with one route."""

    def __init__(self, world, nobody, viewer, stranger, owner):
        self.world, self.nobody, self.viewer, self.stranger, self.owner = (
            world,
            nobody,
            viewer,
            stranger,
            owner,
        )
        self.private = {
            PRIVATE,
            *(thing.pk for thing in world.values() if len(str(getattr(thing, "pk", ""))) > 20),
        }

    def leaks(self, reply, path):
        return [text for text in self.private if text in reply.shown and text not in path]

    def check(self, route):
        if route.name in PUBLIC:
            return self.check_public(route)
        return self.check_admin(route) if route.name.startswith("admin:") else self.check_guarded(route)

    def check_public(self, route):
        path = "/" + route.template.format_map(defaultdict(lambda: "1"))
        for method in route.methods:
            reply = self.nobody.visit(route, method, path)
            if reply.status_code >= 500 or self.leaks(reply, path):
                yield f"{method} {path} gave {reply.status_code}, and showed {self.leaks(reply, path)}."

    def check_admin(self, route):
        registered = getattr(route.view, "model_admin", None)
        row = registered and "{" in route.template and registered.model._default_manager.first()
        values = defaultdict(lambda: row.pk if row else "1", app_label="engine")
        path = "/" + route.template.format_map(values)
        for who, method in [("nobody", "GET"), ("viewer", "POST"), ("stranger", "GET")]:
            reply = getattr(self, who).visit(route, method, path)
            if not reply.get("Location", "").startswith("/admin/login/"):
                yield f"{method} {path} gave {who} {reply.status_code}. Wrap its view in admin_view."

    def check_guarded(self, route):
        try:
            found = fill(self.world, route.template)
        except KeyError as missing:
            yield f"{missing.args[0]} Or, if anyone may open it, add {route.name!r} to PUBLIC in {DECLARED}."
            return
        values = {name: value for name, (_thing, value) in found.items()}
        path = "/" + route.template.format_map(values)
        assert resolve(path).func is route.view, f"{path} does not lead to {route.name}"
        owned = {name: "0" for name, (thing, _value) in found.items() if not isinstance(thing, str)}
        missing = "/" + route.template.format_map(values | owned) if owned else None
        for method in route.methods:
            faults = [
                self.as_nobody(route, method, path),
                self.as_viewer(route, method, path),
                self.as_stranger(route, method, path, missing),
                self.as_owner(route, method, path) if owned else None,
            ]
            yield from (f"{method} {path} ({route.name}): {fault}" for fault in faults if fault)

    def as_nobody(self, route, method, path):
        reply = self.nobody.visit(route, method, path)
        if reply.status_code not in (401, 405) and not reply.get("Location", "").startswith("/sign-in/"):
            return (
                f"{reply.status_code} with no sign-in. Guard it with team_page or TeamView, "
                f"or add it to PUBLIC in {DECLARED}."
            )

    def as_viewer(self, route, method, path):
        reply = self.viewer.visit(route, method, path)
        if reply.status_code >= 500:
            return f"{reply.status_code} for a viewer."
        if route.name in VIEWERS_MAY_SEND or reply.status_code in (403, 405):
            return None
        if reply.wrote or (method != "GET" and (route.is_api or reply.wsgi_request.read_form)):
            return (
                f"a viewer was let in to write, and got {reply.status_code}. Ask for the member role, "
                f"or add it to VIEWERS_MAY_SEND in {DECLARED}."
            )

    def as_stranger(self, route, method, path, missing):
        reply = self.stranger.visit(route, method, path)
        if reply.status_code >= 500 or self.leaks(reply, path):
            return f"another team's owner got {reply.status_code}, and was shown {self.leaks(reply, path)}."
        if missing and reply.status_code != 405:
            unknown = self.stranger.visit(route, method, missing)
            if not reply.status_code == unknown.status_code == 404 or (
                route.is_api and reply.shown != unknown.shown
            ):
                return (
                    f"another team's owner got {reply.status_code}, and {unknown.status_code} for what does "
                    "not exist. Look the object up within request.team first, so that both get one 404."
                )

    def as_owner(self, route, method, path):
        """Shows that the others were refused something real."""
        status = self.owner.visit(route, method, path).status_code
        if status >= 500:
            return f"{status} for its owner."
        if status == 404:
            return "404 even for its owner. Give it a fitting object in tests/access/world.py."


@pytest.fixture
def walk(world, settings, client, viewer, stranger, owner):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__name__}.NoticeForms"]
    members = [Visitor(client_for(member), api_for(member)) for member in (viewer, stranger, owner)]
    return Walk(world, Visitor(client, type(members[0].api)()), *members)


@pytest.mark.timeout(600)
def test_every_route_is_guarded_or_declared_public(walk):
    routes = list(all_routes())
    faults = [fault for route in routes for fault in walk.check(route)]
    gone = {*PUBLIC, *VIEWERS_MAY_SEND} - {route.name for route in routes}
    faults += [f"There is no route {name}. Take it out of {DECLARED}." for name in gone]
    assert not faults, "\n".join(faults)


def test_the_walk_says_what_a_careless_route_lacks(walk, settings):
    settings.ROOT_URLCONF = careless.__name__
    advice = [
        "to PUBLIC",
        "as 'gadget'",
        "Ask for the member role",
        f"shown ['{PRIVATE}']",
        "within request.team",
    ]
    for route, words in zip(all_routes(careless.careless), advice, strict=True):
        assert words in "\n".join(walk.check(route)), route.template
