"""A company run's work items and review cards, and a person's edits to them."""

from django.core.exceptions import ValidationError
from django.db.models import Prefetch
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.response import Response

from company import editing
from company.api import shapes
from company.models import Dependency, Report, ReviewCard, WorkItem
from company.office import INTAKE
from opc_site.engine.api.base import EngineView, RunRows
from opc_site.engine.modes import parse
from opc_site.errors import Conflict
from opc_site.teams.api.base import ApiRequest, TeamViewSet

IN_FULL = WorkItem.objects.prefetch_related(
    Prefetch("dependencies", Dependency.objects.select_related("on").order_by("seq")),
    Prefetch("reports", Report.objects.order_by("seq")),
    Prefetch("cards", ReviewCard.objects.order_by("attempt")),
)


class RunWorkItems(RunRows):
    """The board, in the order in which its items were made."""

    queryset = WorkItem.objects.all()
    serializer_class = shapes.WorkItemSerializer

    @property
    def action(self) -> str:  # type: ignore[override]
        """The OpenAPI document pages whatever is a "list"."""
        return "create" if self.request.method == "POST" else "list"

    @extend_schema(parameters=[shapes.WorkItemFilters])
    def get(self, request: ApiRequest, run_id: str) -> Response:
        items = self.get_queryset().filter(**self.query(shapes.WorkItemFilters))
        return self.listing(items.only("seq", *shapes.WorkItemSerializer.Meta.fields))

    @extend_schema(
        request=shapes.NewWorkItemSerializer,
        responses={201: shapes.WorkItemDetailSerializer},
    )
    def post(self, request: ApiRequest, run_id: str) -> Response:  # type: ignore[override]
        """Adds an item, which the role of the item above it reviews."""
        items, parent_id = self.get_queryset(), parse(shapes.Placement, self.body).parent
        if parent := (items.filter(id=parent_id) if parent_id else items.filter(key=INTAKE)).first():
            item = editing.add_work_item(parent=parent, fields=self.body, by=request.member.user)
            return _in_full(item, status=201)
        if parent_id:
            raise ValidationError({"parent": _("This run has no work item with this id.")})
        raise Conflict(_("Only a company's run has a board."))


class RunReviewCards(RunRows):
    """Each is one attempt at reviewing one work item."""

    queryset = ReviewCard.objects.all()
    serializer_class = shapes.ReviewCardSerializer

    @extend_schema(parameters=[shapes.ReviewCardFilters])
    def get(self, request: ApiRequest, run_id: str) -> Response:
        return self.listing(self.get_queryset().filter(**self.query(shapes.ReviewCardFilters)))


class WorkItemViewSet(EngineView, TeamViewSet):
    """One work item in full."""

    queryset = WorkItem.objects.all()
    serializer_class = shapes.WorkItemDetailSerializer
    team_field = "run__team"

    def retrieve(self, request: ApiRequest, id: str) -> Response:
        return _in_full(self.get_object())

    @extend_schema(request=shapes.WorkItemChangesSerializer)
    def partial_update(self, request: ApiRequest, id: str) -> Response:
        """Changes the fields given. Work that has started, finished or failed is done again."""
        item = self.get_object()
        if "phase" in self.body and self.body["phase"] != item.phase:
            raise ValidationError({"phase": _("Send this to work-items/{id}/phase/ instead.")})
        fields = shapes.WorkItemChangesSerializer.schema()["properties"].keys() - {"reason"}
        if all(self.body.get(name) is None for name in fields):
            raise ValidationError(_("Give at least one of: %s.") % ", ".join(sorted(fields)))
        return _in_full(editing.edit_item(item=item, changes=self.body, by=request.member.user))

    @extend_schema(request=shapes.PhaseChangeSerializer)
    @action(["post"], detail=True)
    def phase(self, request: ApiRequest, id: str) -> Response:
        """Approves, sends back, pauses, retries or cancels it: see its `next_phases`."""
        item, wanted = self.get_object(), parse(shapes.PhaseChange, self.body)
        return _in_full(
            editing.set_phase(item=item, phase=wanted.phase, text=wanted.text, by=request.member.user)
        )


def _in_full(item: WorkItem, status: int = 200) -> Response:
    return Response(shapes.WorkItemDetailSerializer(IN_FULL.get(id=item.id)).data, status=status)
