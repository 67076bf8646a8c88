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
from company.models.lessons import Evidence, Lesson, Origin
from company.models.organizations import Chart, Engagement, Organization, Role
from company.models.reviews import Question, Report, ReviewCard
from company.models.staffing import Proposal

__all__ = [
    "Board",
    "Chart",
    "Comment",
    "Dependency",
    "Engagement",
    "Evidence",
    "Lesson",
    "Link",
    "Notice",
    "NoticeKind",
    "Organization",
    "Origin",
    "Outcome",
    "Proposal",
    "Question",
    "Report",
    "ReviewCard",
    "Role",
    "WorkItem",
    "WorkKind",
]
