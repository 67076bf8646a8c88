from company.models.items import Board, Dependency, Link, Notice, Outcome, WorkItem, WorkKind
from company.models.organizations import Chart, Engagement, Organization, Role
from company.models.reviews import Question, Report, ReviewCard

__all__ = [
    "Board",
    "Chart",
    "Dependency",
    "Engagement",
    "Link",
    "Notice",
    "Organization",
    "Outcome",
    "Question",
    "Report",
    "ReviewCard",
    "Role",
    "WorkItem",
    "WorkKind",
]
