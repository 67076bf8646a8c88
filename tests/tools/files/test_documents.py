import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

from opc_site import limits
from tests.support.tool_calls import pdf_with, saved


def test_a_pdf_is_read_searched_and_previewed_from_one_extraction(desk, monkeypatch):
    started, run = [], subprocess.run
    monkeypatch.setattr(
        subprocess, "run", lambda command, **options: started.append(1) or run(command, **options)
    )
    content = pdf_with("First page", "Revenue rose")
    desk.upload("REPORT.PDF", content)
    desk.upload("copy", content)
    with ThreadPoolExecutor() as threads:
        texts = set(threads.map(desk.read, ["REPORT.PDF", "copy"] * 3))
    assert texts == {"[Page 1]\nFirst page\n[Page 2]\nRevenue rose\n"} == {desk.workspace.preview("copy")}
    assert desk.search("revenue") == "REPORT.PDF:4: Revenue rose\ncopy:4: Revenue rose"
    assert len(started) == 1
    desk.upload("copy", pdf_with("Changed"))
    assert "Changed" in desk.read("copy")


def test_word_keeps_paragraphs_and_tables_in_order(desk):
    from docx import Document

    document = Document()
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.add_paragraph("Before")
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "Zoë", "1,5"
    document.add_paragraph("After")
    desk.upload("letter.DOCX", saved(document))
    assert desk.read("letter.DOCX") == 'Before\nZoë,"1,5"\nAfter\nDraft\n'


def test_every_sheet_is_read_and_a_formula_with_no_stored_value_is_shown(desk):
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["tea", None, 3, "=C1*2"])
    book.create_sheet("Costs").append([0, "rent"])
    desk.upload("book.xlsx", saved(book))
    assert desk.read("book.xlsx") == "[Sheet Sheet]\ntea,,3,=C1*2\n[Sheet Costs]\n0,rent\n"


def test_an_unreadable_document_is_named_and_does_not_stop_a_search(desk):
    desk.upload("broken.pdf", b"%PDF-1.7 and nothing else")
    desk.upload("old.xls", b"\xd0\xcf\x11\xe0" + bytes(100))
    desk.upload("plain.pdf", b"word")
    outcome = desk.call("read_file", path="broken.pdf")
    assert outcome.failed and "damaged" in outcome.text
    assert "Save it as .docx or .xlsx" in desk.read("old.xls")
    found = desk.search("word")
    assert "[Not searched: broken.pdf" in found and "plain.pdf:1: word" in found


def test_a_document_that_unpacks_past_the_memory_limit_is_refused(desk, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_MEMORY_BYTES", 120 * limits.MB)
    path = desk.workspace.create() / "bomb.docx"
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("[Content_Types].xml", "w") as member,
    ):
        member.writelines([bytes(limits.MB)] * 120)
    assert "too much time or memory" in desk.read("bomb.docx")


def test_extracted_text_is_bounded_and_says_where_it_ends(desk, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_CHARACTERS", 20)
    desk.upload("long.pdf", pdf_with("x" * 100, "unreached"))
    text = desk.read("long.pdf")
    assert "past the limit" in text and "unreached" not in text
