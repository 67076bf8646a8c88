"""What a company's prompts say. Each is bounded, however large the board."""

from collections import defaultdict
from typing import Any

from django.db.models import Case, Count, Q, QuerySet, When

from company.learning.recall import lessons_for
from company.models import Dependency, Outcome, Question, Report, ReviewCard, Role, WorkItem, WorkKind
from company.office import Office
from company.phases import Phase
from company.relevance import most_relevant
from opc_site.agents.models import NATIVE, Agent
from opc_site.engine.files import attachments
from opc_site.engine.models import FileVersion, Run
from opc_site.engine.prompting import Prompts
from opc_site.engine.rows import change, fetch, get
from opc_site.text import clip
from roundtable.proposals import ledger_lines

prompts = Prompts(__file__)

RESULTS_BYTES = 60_000
SHORTEST_RESULT_BYTES = 400
RESULTS_LISTED = 100
BOARD_LINES = 200
GOAL_BYTES = 8000
BRIEFS_ABOVE_BYTES = 4000
ROLES_DESCRIBED = 16
FILES_LISTED = 50
ANSWERS_LISTED = 10


def work_prompt(office: Office, item: WorkItem, *, task: str, may_delegate: bool, board: bool) -> str:
    """Marks the item as briefed, and its notices as told."""
    brief = "" if item.briefed else _brief(office, item)
    about = f"{item.title} {item.brief[:2000]} {office.run.goal[:2000]}"
    lessons = lessons_for(office.run, agent_id=office.roles[item.role].agent_id, about=about) if brief else ""
    home = office.home(item)
    team = _team(office, item, about) if may_delegate and not item.briefed else []
    notices = fetch(office.run, item.notices.filter(told=False).order_by("seq")) if item.has_notices else []
    for notice in notices:
        change(notice, told=True)
    change(item, briefed=True, has_notices=False)
    return prompts(
        "work",
        brief=brief,
        lessons=lessons,
        team=team,
        board=board_text(office, home) if board else "",
        results=results_text(home.children.all()) if home.has_children and not board else "",
        notices=notices,
        task=prompts(task, may_delegate=may_delegate),
        again=bool(item.report_id) and not board,
    )


def _brief(office: Office, item: WorkItem) -> str:
    run, role = office.run, office.roles[item.role]
    if item.kind != WorkKind.WORK:
        # The delivery has a thread of its own, which has not heard what the intake asked.
        asked = office.intake.questions.filter(answered=True, role="", meeting=None).order_by("seq")
        return prompts(
            "goal",
            role=role,
            goal=run.goal,
            earlier=_earlier(run),
            files=attachments(run),
            asked=asked if item.kind == WorkKind.DELIVERY else [],
        )
    needed = WorkItem.objects.filter(dependants__item=item)
    above = [each for each in office.above(item) if each.kind == WorkKind.WORK]
    return prompts(
        "brief",
        role=role,
        item=item,
        goal=clip(run.goal, GOAL_BYTES),
        above=[(each.title, clip(each.brief, BRIEFS_ABOVE_BYTES // len(above))) for each in reversed(above)],
        needed=results_text(needed) if item.has_dependencies else "",
        files=attachments(run),
    )


def _earlier(run: Run) -> list[dict[str, str]]:
    if run.number == 1:
        return []
    before = run.session.runs.filter(number__lt=run.number).order_by("-number")[:3]
    return [{"goal": clip(each.goal, 2000), "status": each.status} for each in reversed(before)]


def _team(office: Office, item: WorkItem, about: str) -> list[str]:
    """Of a large team, only the roles that suit the work are described."""
    roles = [office.roles[slug] for slug in office.delegates(item.role)]
    if len(roles) > ROLES_DESCRIBED:
        roles = most_relevant(roles, to=about, words=lambda role: f"{role.slug} {_duty(role)}")
    lines = []
    for role in roles[:ROLES_DESCRIBED]:
        below = len(office.delegates(role.slug))
        tools = ", ".join(tools_of(role.agent)[:8]) or "none"
        lines.append(f"{role.slug}: {_duty(role)} (tools: {tools}{f'; manages {below}' if below else ''})")
    if others := [role.slug for role in roles[ROLES_DESCRIBED:]]:
        lines.append(f"and also: {', '.join(others)}")
    return lines


def tools_of(agent: Agent) -> list[str]:
    """An external program brings its own."""
    own = [] if agent.runner == NATIVE else [f"those of {agent.runner} (files and commands)"]
    return [*own, *agent.tools]


def _duty(role: Role) -> str:
    return " ".join(f"{role.title}. {role.responsibility or role.agent.description}".split())[:300]


def _troubled_first(items: QuerySet[WorkItem]) -> QuerySet[WorkItem]:
    troubled = Q(phase__in=[Phase.FAILED, Phase.NEEDS_ATTENTION]) | Q(unverified=True)
    return items.order_by(Case(When(troubled, then=0), When(phase=Phase.APPROVED, then=2), default=1), "seq")


def results_text(items: QuerySet[WorkItem], *, room: int = RESULTS_BYTES) -> str:
    shown = list(_troubled_first(items).select_related("report")[: RESULTS_LISTED + 1])
    more = items.count() - RESULTS_LISTED if len(shown) > RESULTS_LISTED else 0
    share = max(room // max(len(shown), 1), SHORTEST_RESULT_BYTES)
    return prompts("results", results=[_result(item, share) for item in shown[:RESULTS_LISTED]], more=more)


def _result(item: WorkItem, room: int) -> dict[str, Any]:
    report = item.report
    return {
        "item": item,
        "summary": clip(report.summary, room) if report else "",
        "files": [path for path in report.files if path not in report.missing_files][:10] if report else [],
        "cause": clip(item.cause, 1000),
        "last_words": clip(item.last_words, 1000),
    }


def board_text(office: Office, home: WorkItem) -> str:
    """The items below `home`, a line each."""
    below = office.run.work_items.filter(kind=WorkKind.WORK)
    if home.kind == WorkKind.WORK:
        below = WorkItem.objects.filter(id__in=[item.id for item in office.below(home)])
    shown = list(_troubled_first(below).select_related("parent")[: BOARD_LINES + 1])
    needs = defaultdict(list)
    for item_id, key in (
        Dependency.objects.filter(item__in=shown).order_by("seq").values_list("item", "on__key")
    ):
        needs[item_id].append(key)
    lines = [
        {
            "item": item,
            "under": item.parent if item.parent_id != home.id else None,
            "needs": needs[item.id][:10],
        }
        for item in shown[:BOARD_LINES]
    ]
    counts = below.values_list("phase").annotate(count=Count("id")).order_by("-count", "phase")
    return prompts("board", lines=lines, counts=counts if len(shown) > BOARD_LINES else [])


def item_text(item: WorkItem) -> str:
    result = results_text(WorkItem.objects.filter(id=item.id), room=RESULTS_BYTES // 2)
    return prompts("item", item=item, result=result)


def review_prompt(office: Office, card: ReviewCard, item: WorkItem) -> str:
    report = get(office.run, Report, card.report_id)
    before = item.cards.filter(attempt__lt=card.attempt).order_by("attempt") if card.attempt > 1 else []
    earlier = list(before)
    changed = FileVersion.objects.filter(action__subject=item.id).order_by("id").values_list("path", "after")
    about = f"{item.title} {item.brief[:2000]} {report.summary[:2000]}"
    return prompts(
        "review",
        lessons=lessons_for(office.run, agent_id=office.roles[card.reviewer].agent_id, about=about),
        item=item,
        role=office.roles[item.role],
        goal=clip(office.run.goal, GOAL_BYTES // 4),
        report=report,
        asked=item.questions.filter(answered=True, role="", meeting=None).order_by("seq")[:ANSWERS_LISTED],
        summary=clip(report.summary, RESULTS_BYTES),
        actions=ledger_lines({item.id: item.role}),
        changed=[path if after else f"{path} (deleted)" for path, after in dict(changed).items()][
            :FILES_LISTED
        ],
        children=results_text(item.children.all(), room=RESULTS_BYTES // 6) if item.has_children else "",
        rejected=next((each for each in reversed(earlier) if each.outcome == Outcome.REJECTED), None),
        unreadable=bool(earlier)
        and earlier[-1].outcome == Outcome.PARSE_FAILED
        and earlier[-1].report_id == report.id,
    )


def colleague_prompt(office: Office, question: Question) -> str:
    item = office.item(question.item_id)
    own_work = office.run.work_items.filter(role=question.role, kind=WorkKind.WORK)
    return prompts(
        "colleague",
        lessons=lessons_for(office.run, agent_id=office.roles[question.role].agent_id, about=question.text),
        role=office.roles[question.role],
        asker=office.roles[item.role],
        item=item,
        goal=clip(office.run.goal, GOAL_BYTES // 4),
        own_work=results_text(own_work, room=RESULTS_BYTES // 6),
        question=question,
    )
