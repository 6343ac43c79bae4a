"""People manage their own tokens, and managers those of their programs."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from queues.access import accounts, scope, tokens
from queues.access.actor import Actor
from queues.errors import Forbidden, Invalid, NotFound, WrongState
from queues.inputs.people import NewToken
from queues.models import ApiToken, User
from queues.operations import journal


def token_owner(actor: Actor, username: str | None) -> User:
    user = accounts.find_user(actor, username or actor.name)
    if user != actor.user and not actor.is_superuser:
        if not user.is_program:
            raise Forbidden("People manage their own tokens.")
        accounts.require_control(actor, user)
    return user


@transaction.atomic
def create_token(actor: Actor, new: NewToken) -> tuple[ApiToken, str]:
    """The token, and its secret, which can't be read again."""
    user = accounts.lock(token_owner(actor, new.username))
    if not user.is_active:
        raise WrongState(f"{user} is deactivated.")
    if new.expires_at and new.expires_at <= timezone.now():
        raise Invalid("The expiry is in the past.", field="expires_at")
    token, secret = tokens.issue(user, new.name or "", new.expires_at, actor.user)
    journal.record(actor, "token.created", token, owner=user.username, expires_at=new.expires_at)
    return token, secret


def find_token(actor: Actor, token_id: str) -> ApiToken:
    missing = NotFound("There is no such token.")
    token = ApiToken.objects.filter(Q(pk=scope.as_uuid(token_id))).select_related("user").first()
    if token is None:
        raise missing
    try:
        token_owner(actor, token.user.username)
    except NotFound:
        raise missing from None
    return token


@transaction.atomic
def revoke_token(actor: Actor, token_id: str) -> ApiToken:
    token = find_token(actor, token_id)
    ApiToken.objects.filter(pk=token.pk).delete()
    journal.record(actor, "token.revoked", token, owner=token.user.username)
    return token
