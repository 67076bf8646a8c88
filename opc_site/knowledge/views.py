from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from opc_site.knowledge import services
from opc_site.knowledge.forms import NoteForm, ReadersForm, TitleForm
from opc_site.knowledge.readers import readers_of, set_readers
from opc_site.knowledge.uploads import read_upload
from opc_site.search.excerpts import excerpt
from opc_site.search.views import query_of
from opc_site.teams.access import TeamRequest, role_too_low, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.idempotency import once
from opc_site.teams.models import Role
from opc_site.ui.uploads import save_each

DOCUMENTS_A_PAGE = 50
PASSAGES_A_PAGE = 40
MATCHES = 20


@team_page()
def library(request: TeamRequest) -> HttpResponse:
    if request.method == "POST":
        return _upload(request) if request.member.can_write else role_too_low(request, Role.MEMBER)
    query = query_of(request)
    matches = services.search_knowledge(team_id=request.team.id, query=query, limit=MATCHES)
    documents = request.team.documents.defer("text").order_by("-updated_at", "id")
    context = {
        "tab": "documents",
        "query": query,
        "matches": [(passage, excerpt(query, passage.text)) for passage in matches],
        "page": Paginator(documents, DOCUMENTS_A_PAGE).get_page(request.GET.get("page")),
        "readers": readers_of(request.team),
    }
    return render(request, "knowledge/library.html", context)


def _upload(request: TeamRequest) -> HttpResponse:
    save_each(
        request,
        lambda file: services.save_upload(team=request.team, upload=read_upload(file), by=request.user),
    )
    return redirect("knowledge")


@team_page(role=Role.MEMBER)
def choose_readers(request: TeamRequest) -> HttpResponse:
    form = ReadersForm(request.POST or None, team=request.team)
    if form.is_valid():
        with errors_on(form):
            set_readers(by=request.member, **form.cleaned_data)
            messages.success(request, _("Changes saved."))
            return redirect("knowledge")
    context = {"form": form, "title": _("Who can search knowledge")}
    return render(request, "knowledge/form.html", context, status=400 if form.errors else 200)


@team_page()
def document_detail(request: TeamRequest, document_id: str) -> HttpResponse:
    """With `?passage=`, as a citation has it, that passage comes first."""
    document = get_object_or_404(request.team.documents.defer("text"), id=document_id)
    passages, number = document.passages.order_by("number"), request.GET.get("passage", "")[:9]
    cited = passages.filter(number=number).first() if number.isdecimal() else None
    its_page = (cited.number - 1) // PASSAGES_A_PAGE + 1 if cited else 1
    page = Paginator(passages, PASSAGES_A_PAGE).get_page(request.GET.get("page", its_page))
    return render(request, "knowledge/document.html", {"document": document, "cited": cited, "page": page})


@team_page(role=Role.MEMBER)
@once
def new_note(request: TeamRequest) -> HttpResponse:
    form = NoteForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            note = services.create_note(team=request.team, by=request.user, **form.cleaned_data)
            messages.success(request, _("Note saved."))
            return redirect(note.url)
    context = {"form": form, "title": _("New note")}
    return render(request, "knowledge/form.html", context, status=400 if form.errors else 200)


@team_page(role=Role.MEMBER)
def edit_document(request: TeamRequest, document_id: str) -> HttpResponse:
    document = get_object_or_404(request.team.documents, id=document_id)
    form = (TitleForm if document.file_name else NoteForm)(request.POST or None, initial=vars(document))
    if form.is_valid():
        with errors_on(form):
            services.update_document(document=document, by=request.user, **form.cleaned_data)
            messages.success(request, _("Changes saved."))
            return redirect(document.url)
    context = {"form": form, "title": document.title, "document": document}
    return render(request, "knowledge/form.html", context, status=400 if form.errors else 200)


@team_page(role=Role.MEMBER)
@require_POST
def delete_document(request: TeamRequest, document_id: str) -> HttpResponse:
    document = get_object_or_404(request.team.documents.defer("text"), id=document_id)
    services.delete_document(document=document)
    messages.success(request, _("%(name)s was deleted.") % {"name": document.title})
    return redirect("knowledge")
