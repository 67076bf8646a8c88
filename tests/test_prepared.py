"""A prepared query gives what the ORM gives."""

import pytest

from opc_site.agents.models import Agent
from opc_site.prepared import prepared


def agents(team_id, slugs):
    return Agent.objects.filter(team_id=team_id, slug__in=slugs).select_related("team").order_by("slug")


def state(row):
    return {name: value for name, value in vars(row).items() if name != "_state"}


@pytest.mark.parametrize("count", [0, 1, 3, 4, 9])
def test_rows_are_those_of_the_orm_for_lists_of_any_length(team, stranger, count, django_assert_num_queries):
    slugs = list(Agent.objects.filter(team=team).values_list("slug", flat=True)[:count])
    expected = list(agents(team.id, slugs))
    with django_assert_num_queries(min(count, 1)):
        found = prepared(agents)(team.id, slugs)
        assert [(state(each), state(each.team)) for each in found] == [
            (state(each), state(each.team)) for each in expected
        ]
    assert len(found) == count


def test_values_are_converted_and_stay_values(team):
    listed = prepared(lambda slug: Agent.objects.filter(slug=slug).values_list("tools", "deleted"))
    assert listed("opc-analyst") == [(Agent.objects.get(slug="opc-analyst").tools, False)]
    assert listed("prepared-0") == listed("%s' OR 1=1") == listed("") == []


def test_an_argument_that_the_query_alters_is_refused(db):
    with pytest.raises(TypeError, match="unchanged"):
        prepared(lambda text: Agent.objects.filter(name__contains=text))("a")
