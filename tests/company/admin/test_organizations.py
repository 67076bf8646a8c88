import json

from company.editor.reorganizing import add_role
from company.models import Organization
from company.organizations import organizations_of
from tests.engine.test_admin import act, logged, text, url
from tests.support.forms import open_form


def test_an_organization_is_added_changed_and_deleted_by_the_services_rules(operator_client, team):
    add = open_form(operator_client, url(Organization, "add"))
    fields = {"team": team.id, "slug": "solo", "name": "Solo"}
    assert "no agent named x" in text(add(**fields, roles=json.dumps([{"slug": "a", "agent": "x"}])))
    add(**fields, roles=json.dumps([{"slug": "a", "agent": "opc-writer"}]))
    organization = organizations_of(team).get(slug="solo")

    change = open_form(operator_client, url(organization, organization.pk, "change"))
    add_role(organization=organization, fields={"agent": "opc-editor", "reports_to": "a"})
    assert "less than or equal to 100" in text(change(max_reworks=101))
    change(max_reworks=1)
    organization.refresh_from_db()
    assert (organization.chart.max_reworks, organization.chart.roles.count()) == (1, 2)

    act(operator_client, "delete_selected", organization)
    assert Organization.objects.get(slug="solo").deleted
    assert [entry[2] for entry in logged()] == ["Added.", "Changed Rework limit.", "Deleted."]
