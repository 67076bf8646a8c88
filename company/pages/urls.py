from django.urls import path

from company.pages import changing, moving, views

ITEM = "work-items/<slug:item_id>"

urlpatterns = [
    path("runs/<slug:run_id>/board/", views.board, name="run-board"),
    path("sessions/<slug:session_id>/preview/", views.file_preview, name="file-preview"),
    path(f"{ITEM}/", views.work_item, name="work-item"),
    path(f"{ITEM}/comments/", changing.comment, name="work-item-comment"),
    path(f"{ITEM}/edit/", changing.edit, name="work-item-edit"),
    path(f"{ITEM}/add/", changing.add, name="work-item-add"),
    path(f"{ITEM}/fork/", changing.fork, name="work-item-fork"),
    path(f"{ITEM}/move/", moving.move, name="work-item-move"),
    path(f"{ITEM}/<slug:name>/", changing.control, name="work-item-control"),
]
