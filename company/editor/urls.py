from django.urls import include, path

from company.editor import organizations, roles

of_one = [
    path("", organizations.organization_detail, name="organization"),
    path("settings/", organizations.organization_settings, name="organization-settings"),
    path("duplicate/", organizations.duplicate, name="organization-duplicate"),
    path("delete/", organizations.delete, name="organization-delete"),
    path("roles/<slug:role>/", roles.edit_role, name="organization-role"),
    path("roles/<slug:role>/add/", roles.add_role, name="organization-role-add"),
    path("roles/<slug:role>/remove/", roles.remove_role, name="organization-role-remove"),
]

urlpatterns = [
    path("organizations/", organizations.organization_list, name="organizations"),
    # Two segments, so that an organization can have the slug "new".
    path("organizations/-/new/", organizations.new_organization, name="organization-new"),
    path("organizations/<slug:slug>/", include(of_one)),
]
