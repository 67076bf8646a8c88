"""Says which model a team's agents use, unless they name their own."""

from opc_site.llm.catalog import describe_default
from opc_site.teams.models import Team


def describe_model(team: Team | None) -> str:
    """With no team yet, it describes the model that the first one will get."""
    ref, notice = describe_default(team)
    embedded = "the embedded one" if notice else "the embedded one, which is downloaded on first use"
    name = embedded if ref == "local:" else ref
    return f"Model: {name}\n{notice}".strip()
