from django.urls import path
from rest_framework.routers import SimpleRouter

from company.learning import api, views

urlpatterns = [
    path("lessons/", views.lesson_list, name="lessons"),
    path("lessons/playbook/", views.lesson_list, {"playbook": True}, name="playbook"),
    path("lessons/new/", views.new_lesson, name="new-lesson"),
    path("lessons/<slug:lesson_id>/", views.edit_lesson, name="edit-lesson"),
    path("lessons/<slug:lesson_id>/delete/", views.delete_lesson, name="delete-lesson"),
]

router = SimpleRouter(use_regex_path=False)
router.register("lessons", api.LessonViewSet, basename="lesson")
api_patterns = [
    *router.urls,
    path("agents/<slug:slug>/record/", api.AgentRecord.as_view(), name="agent-record"),
]
