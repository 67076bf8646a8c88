from django.contrib import admin
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.html import format_html_join
from django.utils.translation import gettext_lazy as _

from company.admin.removal import Removable
from company.learning.lessons import change_lesson, delete_lesson, write_lesson
from company.models import Lesson
from opc_site.engine.admin.base import ServiceForm


class LessonForm(ServiceForm):
    def write(self) -> Lesson:
        given = self.cleaned_data
        team = given.get("team") or self.instance.team
        if any(agent.team_id != team.id for agent in given["agents"]):
            raise ValidationError({"agents": _("Choose only agents of the lesson's own team.")})
        fields = {
            "text": given["text"],
            "playbook": given["playbook"],
            "agents": [agent.slug for agent in given["agents"] if not agent.deleted],
        }
        return (
            write_lesson(team=team, **fields)
            if "team" in given
            else change_lesson(lesson=self.instance, **fields)
        )


@admin.register(Lesson)
class LessonAdmin(Removable):
    form = LessonForm
    fields = ["team", "text", "agents", "playbook", "origin", "rests_on"]
    autocomplete_fields = ["team", "agents"]
    list_display = ["__str__", "team", "playbook", "origin", "created_at"]
    list_filter = ["playbook", "origin"]
    list_select_related = ["team"]
    search_fields = ["text", "team__slug__exact"]
    removal = _("No agent is told a deleted lesson in work that starts afterwards.")
    removed = _("Deleted")

    def get_readonly_fields(self, request: HttpRequest, obj: Lesson | None = None) -> list[str]:
        return ["origin", "rests_on", *(["team"] if obj else [])]

    @admin.display(description=_("Evidence"))
    def rests_on(self, lesson: Lesson) -> str:
        return format_html_join("", "<p>{}</p>", lesson.evidence.values_list("quote"))

    def delete_model(self, request: HttpRequest, obj: Lesson) -> None:
        delete_lesson(lesson=obj)
