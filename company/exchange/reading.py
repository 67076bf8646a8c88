"""Finds which format each file is in, and gathers them into a bundle. It does not touch the database."""

import re
from functools import partial
from pathlib import PurePosixPath

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from company.exchange.bundle import Bundle, about
from company.exchange.formats import crewai, markdown, openopc, own, paperclip, skills
from company.exchange.formats.fields import Fields
from company.exchange.sources import MARKDOWN, YAML, Source
from opc_site.agents.front_matter import read_front_matter
from opc_site.agents.plain_yaml import read_yaml
from opc_site.tools.workspace.decoding import NotText, decode, detect

# A file that cannot be parsed stops the import if it has these marks of an agent. Any other is skipped.
MEANT_AS_MARKDOWN = re.compile(r"^name:", re.MULTILINE)
MEANT_AS_YAML = re.compile(rf"backstory:|{openopc.KIND}|^kind: {own.KIND}\b", re.MULTILINE)
# A whole file as it is copied from a chat.
FENCED = re.compile(r"\s*+```\w*+(\r?\n.*\n)```\s*+", re.DOTALL)

Pages = dict[PurePosixPath, paperclip.Page]


def read_source(source: Source) -> Bundle:
    bundle = Bundle()
    texts = _decode(source, bundle)
    pages: Pages = {}
    used: set[PurePosixPath] = set()

    def beside(path: PurePosixPath, name: str) -> str:
        for found in filter(texts.__contains__, (folder / name for folder in path.parents)):
            used.add(found)
            return texts[found]
        return ""

    for path, text in texts.items():
        with about(path):
            is_page = _is_markdown(path, text)
            try:
                if is_page:
                    fields, body = read_front_matter(text)
                    pages[path] = Fields(fields), body
                    continue
                documents = read_yaml(text)
            except ValidationError:
                if path in source.named or (MEANT_AS_MARKDOWN if is_page else MEANT_AS_YAML).search(text):
                    raise
                continue
            for document in documents:
                if _read_document(bundle, path, document, partial(beside, path)):
                    used.add(path)
    shelf = skills.Shelf(bundle)
    for path in filter(skills.is_skill, pages):
        with about(path):
            shelf.read(path, texts[path], pages[path][0])
        used.add(path)
    used |= _read_pages(bundle, pages, source.named, shelf)
    if not (bundle.agents or bundle.organizations or bundle.skills):
        raise ValidationError(
            _(
                "No agent or organization was found. OPC imports Markdown with a name in its front matter, "
                "Paperclip companies, OpenOPC organizations, CrewAI's agents.yaml and its own exports."
            )
        )
    _note_the_rest(bundle, source, source.files.keys() - used, shelf)
    return bundle


def _note_the_rest(bundle: Bundle, source: Source, unused: set[PurePosixPath], shelf: skills.Shelf) -> None:
    for path in sorted(unused | source.mixed):
        if skill := next(filter(None, map(shelf.names.get, [path, *path.parents])), None):
            bundle.notes.add(_("Only SKILL.md was taken from these skills, without their other files"), skill)
        elif path in unused:
            bundle.notes.add(_("These files were skipped, since they are not agents"), path)
    for path in source.unopened:
        bundle.notes.add(_("Links that lead elsewhere, and zips within, were not opened"), path)


def _decode(source: Source, bundle: Bundle) -> dict[PurePosixPath, str]:
    texts = {}
    for path, content in sorted(source.files.items()):
        try:
            text = decode(content)
        except NotText:
            continue
        texts[path] = fenced[1] if (fenced := FENCED.fullmatch(text)) else text
        if detect(content)[1] == "cp1252" or ("\ufffd" in text and "\ufffd".encode() not in content):
            bundle.notes.add(_("These are not UTF-8, so check their accented and non-Latin letters"), path)
    return texts


def _is_markdown(path: PurePosixPath, text: str) -> bool:
    if path.suffix.lower() in (*MARKDOWN, *YAML):
        return path.suffix.lower() in MARKDOWN
    return text.lstrip().startswith("---") and not MEANT_AS_YAML.search(text)


def _read_document(bundle: Bundle, path: PurePosixPath, document: object, beside: openopc.Beside) -> bool:
    if not isinstance(document, dict):
        return False
    if own.recognises(document):
        own.read(bundle, document)
    elif openopc.recognises(Fields(document)):
        openopc.read(bundle, path, Fields(document), beside)
    elif crewai.recognises(document):
        crewai.read(bundle, document)
    else:
        return False
    return True


def _read_pages(
    bundle: Bundle, pages: Pages, named: set[PurePosixPath], shelf: skills.Shelf
) -> set[PurePosixPath]:
    """Gives the paths of those that it used."""
    companies = {path.parent: path for path, page in pages.items() if paperclip.is_company(path, page[0])}
    staff: dict[PurePosixPath, Pages] = {path: {} for path in companies.values()}
    used = set(staff)
    for path, (fields, body) in pages.items():
        company = next((companies[folder] for folder in path.parents if folder in companies), None)
        # The other pages of a company or a skill may have names too.
        is_enclosed = company or (path not in named and shelf.names.keys() & path.parents)
        if company and paperclip.is_staff(path, fields):
            staff[company][path] = fields, body
        elif skills.is_skill(path) or (is_enclosed and path.parent.name != "agents"):
            continue
        elif markdown.is_agent(path, fields, named=path in named):
            with about(path):
                markdown.read(bundle, path, fields, body, shelf)
        else:
            continue
        used.add(path)
    for path, members in staff.items():
        paperclip.read(bundle, path, pages[path], members, shelf)
    return used
