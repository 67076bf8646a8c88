"""The owner's feedback becomes a lesson at once, word for word, for the agents whose work it is about."""

import re
from itertools import islice

from company.learning.lessons import learn
from company.models import Origin, Report, WorkItem, WorkKind
from company.office import Office
from company.relevance import terms
from opc_site import limits

# A comment on accepted work is advice if it has this many words beyond those of thanks and praise.
TERMS_IN_ADVICE = 2
THANKS = terms(
    "thanks thank you very much lot many cheers good great nice fine perfect excellent wonderful brilliant "
    "amazing awesome lovely love like looks look well done job work all everyone team really exactly just "
    "what wanted needed was now better okay yes lgtm ship accepted approved "
    "merci beaucoup parfait danke vielen dank sehr gut muchas gracias "
    "非常感谢 谢谢你们 谢谢大家 做得很好 非常好 很不错 太好了 太棒了 "
    "很棒 完美 好的 可以了 辛苦了 没问题 ありがとうございます"
)
# Longer feedback becomes several lessons, so that its last points are not lost.
LESSONS_A_COMMENT = 5
MOST = limits.LESSON_CHARACTERS
# As much as fits, to the end of a sentence, or else of a word.
SENTENCE_END = r"(?:[.!?;](?= )|[\u3002\uff01\uff1f\uff1b])"
PART = re.compile(rf".{{1,{MOST}}}$|.{{1,{MOST - 1}}}{SENTENCE_END}|.{{1,{MOST}}}(?= )|.{{{MOST}}}")


def credit_feedback(office: Office, item: WorkItem, *, text: str, accepted: bool) -> None:
    """Feedback on a delivery is for everyone with work in it, unless it was sent from one item's page."""
    if not text or (accepted and len(terms(text) - THANKS) < TERMS_IN_ADVICE):
        return
    run = office.run
    comment = run.comments.order_by("-seq").first() if item.kind == WorkKind.DELIVERY else None
    if comment and text.startswith("(About ") and text.endswith(comment.text):
        item, text = office.item(comment.item_id), comment.text
    reports = Report.objects.filter(item=item) if item.kind == WorkKind.WORK else run.reports.all()
    authors = set(reports.exclude(author=None).values_list("author", flat=True))
    agents = authors or {office.roles[item.role].agent_id}
    for found in islice(PART.finditer(" ".join(text.split())), LESSONS_A_COMMENT):
        if part := found[0].strip():
            learn(run, text=part, origin=Origin.FEEDBACK, agents=agents, quotes=[part])
