"""Schemathesis makes requests from the OpenAPI document, both valid and not, and none may get a 500.

OPC_TEST_FUZZ_EXAMPLES and OPC_TEST_FUZZ_SEED make it longer, or different.
"""

import os
import traceback
from collections import Counter
from urllib.parse import quote

import hypothesis
import pytest
import requests
import schemathesis
from hypothesis import strategies
from schemathesis import GenerationMode

from tests.access.world import fill, undone

EXAMPLES = int(os.environ.get("OPC_TEST_FUZZ_EXAMPLES", 4))
SEED = int(os.environ.get("OPC_TEST_FUZZ_SEED", 1))
ADDRESSES = ("url", "base_url")


def send(api, case, real, address):
    """Any address in the body is replaced, so that no request leads to a server that is not the test's."""
    if isinstance(case.body, dict):
        case.body = case.body | {name: address for name in ADDRESSES if name in case.body}
    sent = case.as_transport_kwargs(base_url="http://testserver")
    parts = {name: sent.get(name) for name in ("params", "json", "data", "files")}
    request = requests.Request(case.method, sent["url"], **parts).prepare()
    values = real or {
        name: quote(str(value), safe="%") for name, value in (case.path_parameters or {}).items()
    }
    path = f"{case.path.format_map(values)}?{request.path_url.partition('?')[2]}"
    headers = {name: str(value) for name, value in (case.headers or {}).items() if name == "Idempotency-Key"}
    kind = request.headers.get("Content-Type", case.media_type or "application/json")
    with undone():
        reply = api.generic(case.method, path, request.body or b"", content_type=kind, headers=headers)
    return reply, f"{case.method} {path} {headers} {request.body!r:.600}"


@pytest.mark.timeout(600 + 60 * EXAMPLES)
def test_no_request_made_from_the_openapi_document_gets_a_500(world, api, model_server):
    schema = schemathesis.openapi.from_dict(api.get("schema/").json())
    api.raise_request_exception = False
    faults, statuses = {}, Counter()

    def fuzz(operation):
        real = {name: value for name, (_thing, value) in fill(world, operation.path).items()}
        cases = strategies.one_of(operation.as_strategy(mode) for mode in GenerationMode)

        @hypothesis.seed(SEED)
        @hypothesis.settings(
            max_examples=EXAMPLES,
            deadline=None,
            database=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(cases)
        def attempt(case):
            for values in [real, None] if real else [None]:
                reply, told = send(api, case, values, model_server.url)
                statuses[reply.status_code] += 1
                if reply.status_code >= 500:
                    print(f"{reply.exc_info[1]!r:.300} from {told}")
                    cause = "".join(traceback.format_exception(*reply.exc_info)[-4:])
                    faults.setdefault((operation.label, reply.exc_info[0]), f"{told}\n{cause}")

        attempt()

    for operation in schema.get_all_operations():
        fuzz(operation.ok())
    print(f"{statuses.total()} requests: {sorted(statuses.items())}")
    assert not faults, "\n\n".join(faults.values())
    assert {200, 201, 204, 400, 404} <= set(statuses)
