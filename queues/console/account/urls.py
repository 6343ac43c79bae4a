from allauth.account import views as allauth
from allauth.mfa.base import views as second_step
from django.conf import settings
from django.urls import URLPattern, URLResolver, include, path

from queues.console.account import journal, members, profile, sign_in

urlpatterns: list[URLPattern | URLResolver] = [
    path("login", sign_in.SignIn.as_view(), name="account_login"),
    path("login/inactive", allauth.account_inactive, name="account_inactive"),
    path("login/code", second_step.authenticate, name="mfa_authenticate"),
    path("logout", allauth.logout, name="account_logout"),
    path("password", sign_in.set_password),
    path("journal", journal.journal),
    path("settings", profile.preferences),
    path("settings/password", profile.password),
    path("settings/confirm", allauth.reauthenticate, name="account_reauthenticate"),
    path("settings/confirm/code", second_step.reauthenticate, name="mfa_reauthenticate"),
    path("settings/two-step/on", sign_in.EnableSecondStep.as_view(), name="mfa_activate_totp"),
    path("settings/two-step/off", sign_in.DisableSecondStep.as_view(), name="mfa_deactivate_totp"),
    path("settings/tokens", profile.tokens),
    path("settings/tokens/new", profile.new_token),
    path("settings/tokens/<token_id>/revoke", profile.revoke_token),
    path("settings/folders/new", members.new_folder),
    path("settings/members", members.member_list),
    path("settings/members/add", members.add),
    path("settings/members/invite", members.invite),
    path("settings/members/program", members.add_program),
    path("settings/members/remove", members.remove),
    path("settings/users/<username>/link", members.password_link),
    path("settings/users/<username>/deactivate", members.deactivate),
]
if settings.QC_OIDC_ISSUER:
    urlpatterns.append(path("", include("queues.console.account.single_sign_on")))
