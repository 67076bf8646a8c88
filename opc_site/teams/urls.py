from django.contrib.auth.views import LogoutView
from django.urls import path

from opc_site.teams.api.urls import api_patterns, unknown_api_route
from opc_site.teams.views import credentials, entry, members, passwords

__all__ = ["api_patterns", "urlpatterns"]

urlpatterns = [
    unknown_api_route,
    path("setup/<slug:secret>/", entry.setup, name="setup"),
    path("join/<slug:secret>/", entry.join, name="join"),
    path("sign-in/", entry.SignIn.as_view(), name="sign-in"),
    path("reset/", passwords.forgotten, name="forgotten-password"),
    path("reset/<slug:secret>/<int:user_id>/", passwords.reset, name="reset-password"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("switch-team/", entry.switch_team, name="switch-team"),
    path("settings/", members.team_settings, name="settings"),
    path("settings/members/<slug:member_id>/role/", members.change_role, name="change-role"),
    path("settings/members/<slug:member_id>/remove/", members.remove_member, name="remove-member"),
    path(
        "settings/invitations/<slug:invitation_id>/revoke/",
        members.revoke_invitation,
        name="revoke-invitation",
    ),
    path("settings/tokens/", credentials.tokens, name="tokens"),
    path("settings/tokens/<slug:token_id>/revoke/", credentials.revoke_token, name="revoke-token"),
    path("settings/account/", credentials.account, name="account"),
    path("settings/account/language/", credentials.language, name="choose-language"),
]
