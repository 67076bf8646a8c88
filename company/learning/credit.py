"""The owner's feedback becomes a lesson at once, word for word, for the agents whose work it is about."""

from company.learning.lessons import learn
from company.models import Origin, Report, WorkItem, WorkKind
from company.office import Office
from company.relevance import terms

# With fewer words of substance than this, a comment on accepted work is thanks.
TERMS_IN_ADVICE = 5


def credit_feedback(office: Office, item: WorkItem, *, text: str, accepted: bool) -> None:
    """Feedback on a delivery is for everyone with work in it, unless it was sent from one item's page."""
    if not text or (accepted and len(terms(text)) < TERMS_IN_ADVICE):
        return
    run = office.run
    comment = run.comments.order_by("-seq").first() if item.kind == WorkKind.DELIVERY else None
    if comment and text.startswith("(About ") and text.endswith(comment.text):
        item, text = office.item(comment.item_id), comment.text
    reports = Report.objects.filter(item=item) if item.kind == WorkKind.WORK else run.reports.all()
    authors = set(reports.exclude(author=None).values_list("author", flat=True))
    agents = authors or {office.roles[item.role].agent_id}
    learn(run, text=text, origin=Origin.FEEDBACK, agents=agents, quotes=[text])
