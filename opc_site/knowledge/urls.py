from django.urls import include, path, re_path
from rest_framework.routers import SimpleRouter

from opc_site.knowledge import api, views
from opc_site.knowledge.skills import api as skill_api
from opc_site.knowledge.skills import views as skills

of_a_skill = [
    path("", skills.skill_detail, name="skill"),
    path("edit/", skills.edit_skill, name="edit-skill"),
    path("delete/", skills.delete_skill, name="delete-skill"),
    path("SKILL.md", skills.download_skill, name="download-skill"),
]

urlpatterns = [
    path("knowledge/", views.library, name="knowledge"),
    path("knowledge/new/", views.new_note, name="new-note"),
    path("knowledge/agents/", views.choose_readers, name="knowledge-readers"),
    path("knowledge/skills/", skills.skill_list, name="skills"),
    path("knowledge/new-skill/", skills.edit_skill, name="new-skill"),
    re_path(r"^knowledge/skills/(?P<name>[-\w]+)/", include(of_a_skill)),
    path("knowledge/<slug:document_id>/", views.document_detail, name="document"),
    path("knowledge/<slug:document_id>/edit/", views.edit_document, name="edit-document"),
    path("knowledge/<slug:document_id>/delete/", views.delete_document, name="delete-document"),
]

router = SimpleRouter()
router.register("knowledge", api.DocumentViewSet, basename="document")
router.register("skills", skill_api.SkillViewSet, basename="skill")
api_patterns = router.urls
