import pytest


@pytest.fixture
def desk(stage):
    """Two saved roundtables: `solo`, whose one agent must ask before it writes, and `pair`."""
    tables = {
        "solo": {"manager": "writer", "write_policy": "confirm_all"},
        "pair": {"manager": "opc-moderator", "seats": ["opc-analyst", "opc-skeptic"], "cross_review": False},
    }
    for slug, settings in tables.items():
        stage.api.post("saved-roundtables/", {"slug": slug, "name": slug.title(), "settings": settings})
    yield stage
    for slug in tables:
        stage.api.request("DELETE", f"saved-roundtables/{slug}/")
