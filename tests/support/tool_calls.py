"""Calls tools as the engine does, in a workspace of the test's own."""

import asyncio
import io
import os
import subprocess
import sys
import tracemalloc
from contextlib import contextmanager

import pytest
from django.conf import settings

from opc_site.ids import new_id
from opc_site.tools.registry import load_tools
from opc_site.tools.shell import sandbox_problem
from opc_site.tools.tool import Caller
from opc_site.tools.workspace import Workspace
from tests.support.needs import need

ELSEWHERE = """
import django, sys
django.setup()
from tests.support.tool_calls import Desk
desk = Desk(sys.argv[1])
"""


class Desk:
    """One session's workspace, and the threads that work in it."""

    def __init__(self, session_id=None):
        self.session_id = session_id or new_id()
        self.workspace = Workspace(self.session_id)
        self.root = self.workspace.root

    def caller(self, thread="first"):
        return Caller("team", self.session_id, thread, "agent", new_id())

    async def start(self, tool, *, thread="first", grants=(), **arguments):
        return await load_tools("team", [tool, *grants]).known[tool].run(self.caller(thread), arguments)

    def call(self, tool, **arguments):
        return asyncio.run(self.start(tool, **arguments))

    def read(self, path, **arguments):
        return self.call("read_file", path=path, **arguments).text

    def write(self, path, content, **arguments):
        return self.call("write_file", path=path, content=content, **arguments)

    def edit(self, path, old, new, **arguments):
        return self.call("edit_file", path=path, old=old, new=new, **arguments)

    def search(self, query, **arguments):
        return self.call("search_files", query=query, **arguments).text

    def shell(self, command, **arguments):
        return self.call("run_shell", command=command, **arguments)

    def upload(self, name, content):
        return self.workspace.save_upload(name, [content])

    def in_another_process(self, code, **environment):
        """Starts a process in which `desk` is this same workspace."""
        environment |= {"DJANGO_SETTINGS_MODULE": "opc_site.settings", "OPC_HOME": str(settings.OPC_HOME)}
        command = [sys.executable, "-c", ELSEWHERE + code, self.session_id]
        return subprocess.Popen(command, env=os.environ | environment, cwd=settings.ASSETS)


@pytest.fixture
def desk():
    desk = Desk()
    yield desk
    desk.workspace.delete()


@pytest.fixture
def sandbox():
    need(not sandbox_problem(), sandbox_problem())


@contextmanager
def memory_below(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 2**20
    finally:
        tracemalloc.stop()


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def pdf_with(*pages):
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def named(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    font = named(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    writer, file = PdfWriter(), io.BytesIO()
    for text in pages:
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        stream.set_data(f"BT /F1 12 Tf 72 700 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = named(Font=named(F1=font))
        page.replace_contents(stream)
    writer.write(file)
    return file.getvalue()
