from tests.support.model_server import call, say


def writes_a_file(request):
    if request.messages[-1]["role"] == "tool":
        return say("It is written.")
    return call("write_file", path="plan.md", content="".join(f"Step {n}\n" for n in range(10_000)))


def asks_back(request):
    if "dispatch" in request.tools and "In Paris" not in request.text:
        return call("dispatch", mode="clarification", question="Where?").usage(100, 10)
    return call("dispatch", mode="manager_only", answer="Take a coat.").usage(7, 3)


def pending(stage):
    return stage.api.get("checkpoints/?status=pending")["results"]


def runs(stage):
    return stage.api.get("runs/")["results"]
