from company.models.items import (
    Board,
    Comment,
    Dependency,
    Link,
    Notice,
    NoticeKind,
    Outcome,
    WorkItem,
    WorkKind,
)
from company.models.organizations import Chart, Engagement, Organization, Role
from company.models.reviews import Question, Report, ReviewCard

__all__ = [
    "Board",
    "Chart",
    "Comment",
    "Dependency",
    "Engagement",
    "Link",
    "Notice",
    "NoticeKind",
    "Organization",
    "Outcome",
    "Question",
    "Report",
    "ReviewCard",
    "Role",
    "WorkItem",
    "WorkKind",
]
