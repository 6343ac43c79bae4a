"""OpenID Connect. The provider vouches for an email address; the account and its roles are ours."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn

from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.openid_connect import views
from django.http import HttpRequest, HttpResponse
from django.urls import path

from queues.errors import Forbidden, Unauthorized
from queues.models import User

logger = logging.getLogger(__name__)

FAILED = "Single sign-on didn't complete. Try again, or sign in with your password."


class Adapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        emails = [address.email for address in sociallogin.email_addresses if address.verified]
        if not emails:
            raise Forbidden("Your sign-in provider gave no verified email address.")
        user = User.objects.filter(email__iexact=emails[0], is_program=False).first()
        if user is None:
            raise Forbidden(f"No account has the address {emails[0]}. Ask a manager to invite you.")
        # Nothing is linked for later, so changing an account's address takes effect at once.
        sociallogin.user, sociallogin.state["process"] = user, "login"

    def on_authentication_error(self, request: HttpRequest, provider: Any, **facts: Any) -> NoReturn:
        logger.warning("Single sign-on failed (%s): %s", facts.get("error"), facts.get("exception"))
        raise Unauthorized(FAILED)


def _reaching_provider(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, provider_id: str) -> HttpResponse:
        try:
            return view(request, provider_id)
        except OSError as error:
            logger.warning("The sign-in provider can't be reached: %s", error)
            raise Unauthorized(FAILED) from None

    return guarded


urlpatterns = [
    path("login/<slug:provider_id>", _reaching_provider(views.login), name="openid_connect_login"),
    path(
        "login/<slug:provider_id>/callback",
        _reaching_provider(views.callback),
        name="openid_connect_callback",
    ),
]
