"""A three-level organization, and a script in which a little of everything happens to it."""

import threading

from tests.support.model_server import call, fail, say

ROLES = [
    ("chief", "Chief", None),
    ("product", "Product lead", "chief"),
    ("marketing", "Marketing lead", "chief"),
    ("designer", "Designer", "product"),
    ("engineer", "Engineer", "product"),
    ("copywriter", "Copywriter", "marketing"),
    ("analyst", "Analyst", "marketing"),
]
GOAL = "Launch the pricing page, with an announcement."


def start(api):
    """Returns the run's id."""
    if api.request("GET", "organizations/studio/")[0] == 404:
        for slug, title, _manager in ROLES:
            agent = {"slug": f"studio-{slug}", "name": title, "instructions": f"You play {slug}."}
            api.post("agents/", {**agent, "tools": ["write_file"], "model": "openai:gpt-4o"})
        roles = [
            {"slug": slug, "title": title, "agent": f"studio-{slug}", "reports_to": manager}
            for slug, title, manager in ROLES
        ]
        api.post("organizations/", {"slug": "studio", "max_reworks": 1, "roles": roles})
    session = api.post("sessions/", {"mode": "company", "organization": "studio"})
    return api.post(f"sessions/{session['id']}/messages/", {"text": GOAL})["run"]


def item(key, role, title, **fields):
    return {"key": key, "role": role, "title": title, "brief": f"{title}, for the launch.", **fields}


def delegate(*items):
    return call("delegate_work", items=list(items))


def verdict(word, summary, *issues):
    return call("submit_verdict", verdict=word, summary=summary, issues=list(issues))


class Studio:
    """Each role's replies, in order. The designer's first is held halfway until `designed` is set."""

    def __init__(self):
        self.designed = threading.Event()
        layout = (
            "Three plans side by side, with the middle one stressed. " + "Each has a price and a button. " * 8
        )
        self.replies = {
            "chief": [
                delegate(
                    item("page", "product", "Build the pricing page"),
                    item("launch", "marketing", "Prepare the announcement"),
                ),
                call("submit_delivery", summary="The page has **three plans**.", files=["page.md", "faq.md"]),
                call("submit_delivery", summary="The page now shows yearly prices.", files=["page.md"]),
            ],
            "product": [
                call("call_meeting", roles=["designer", "engineer"], topic="Two plans or three?"),
                delegate(
                    item("layout", "designer", "Design the layout", acceptance=["Works on a phone"]),
                    item(
                        "code",
                        "engineer",
                        "Write the page",
                        depends_on=["layout"],
                        checks=[{"file": "page.md"}],
                    ),
                ),
            ],
            "marketing": [
                delegate(
                    item("post", "copywriter", "Write the blog post"),
                    item("rivals", "analyst", "Compare rival prices"),
                )
            ],
            "designer": [call("submit_work", summary=layout).after(self.designed)],
            "engineer": [
                call("write_file", path="page.md", content="# Pricing\n\nFree, Team and Business.\n"),
                call("submit_work", summary="The page is written.", files=["page.md"]),
            ],
            "copywriter": [call("ask_user", question="Which day do we launch?")],
            "analyst": [fail(400, "The request was refused")] * 9,
        }
        self.verdicts = {
            "Design the layout": [verdict("reject", "Not yet.", "Nothing on phones")],
            "Write the blog post": [verdict("reject", "It names no price.")] * 2,
        }

    def __call__(self, request):
        role = next(slug for slug, _title, _manager in ROLES if f"You play {slug}." in request.system)
        if "submit_findings" in request.tools:
            return call("submit_findings", summary=f"The {role} prefers three plans.")
        if "submit_cross_review" in request.tools:
            return call("submit_cross_review", disagreements=["The free plan may be too generous."])
        if "submit_verdict" in request.tools:
            judged = next((each for each in self.verdicts if each in request.last[:400]), None)
            return self.verdicts[judged].pop(0) if self.verdicts.get(judged) else None
        if not {"submit_work", "submit_delivery"} & set(request.tools):
            return say("We go with three plans.")
        return self.replies[role].pop(0) if self.replies[role] else None
