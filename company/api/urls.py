from django.urls import path
from rest_framework.routers import SimpleRouter

from company.api import boards, forks, organizations

router = SimpleRouter(use_regex_path=False)
router.register("organizations", organizations.OrganizationViewSet, basename="organization")
router.register("work-items", boards.WorkItemViewSet, basename="work-item")

api_patterns = [
    *router.urls,
    path("work-items/<str:id>/fork/", forks.ForkFromItem.as_view(), name="work-item-fork"),
    path("runs/<str:run_id>/work-items/", boards.RunWorkItems.as_view(), name="run-work-items"),
    path("runs/<str:run_id>/review-cards/", boards.RunReviewCards.as_view(), name="run-review-cards"),
]
