"""Passwords, the links that set them, and the second step."""

import secrets
from datetime import timedelta

from allauth.account.adapter import get_adapter
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from queues.access import accounts, tokens
from queues.access.actor import Actor
from queues.errors import Invalid, NotFound, WrongState
from queues.inputs.people import NewPassword, PasswordChange
from queues.models import User
from queues.operations import journal

LINK_LIFE = timedelta(days=3)


def assign(actor: Actor, user: User, password: str | None) -> None:
    """Doesn't save. Whoever has the server's command line may choose any password."""
    if password and user.is_program:
        raise Invalid("An account for a program has no password.", field="password")
    if password and actor.user:
        try:
            validate_password(password, user)
        except ValidationError as error:
            raise Invalid(" ".join(error.messages), field="password") from None
    user.set_password(password)
    user.link_digest = None


def change_password(user: User, change: PasswordChange) -> None:
    """It ends the user's other sessions. Wrong guesses count against the sign-in limit."""
    try:
        if not get_adapter().reauthenticate(user, change.current_password):
            raise Invalid("This is not your current password.", field="current_password")
    except ValidationError as error:
        raise Invalid(error.messages[0], field="current_password") from None
    assign(Actor.of(user), user, change.password)
    with transaction.atomic():
        _save(user)


@transaction.atomic
def issue_link(actor: Actor, username: str, address: str = "") -> str:
    """A link that sets the user's password once. It replaces any earlier one."""
    user = accounts.lock(accounts.find_user(actor, username))
    accounts.require_control(actor, user)
    if user == actor.user:
        raise WrongState("Change your own password under Settings.")
    if user.is_program or not user.is_active:
        raise WrongState(f"{user} is {'a program' if user.is_program else 'deactivated'}, and can't sign in.")
    secret = secrets.token_urlsafe(32)
    user.link_digest, user.link_expires_at = tokens.digest(secret), timezone.now() + LINK_LIFE
    user.link_issuer = actor.user
    user.save()
    journal.record(actor, "password.link_issued", user)
    # In the query, which is not logged.
    return f"{settings.QC_PUBLIC_URL or address.rstrip('/')}/password?key={secret}"


def link_owner(secret: str) -> User:
    """A link is only as good as its issuer's right, now: the user may have gained roles since."""
    user = User.objects.filter(link_digest=tokens.digest(secret), link_expires_at__gt=timezone.now()).first()
    if user and (user.link_issuer is None or accounts.controls(Actor.of(user.link_issuer), user)):
        return user
    raise NotFound("This link has been used, replaced or has expired. Ask for a new one.")


def redeem_link(secret: str, new: NewPassword) -> User:
    user = link_owner(secret)
    assign(Actor.of(user), user, new.password)  # Hashing is slow, so it comes before the lock.
    with transaction.atomic():
        accounts.lock(user)
        link_owner(secret)
        _save(user)
    return user


@transaction.atomic
def drop_second_step(actor: Actor, username: str) -> None:
    """For someone who has lost their authenticator."""
    user = accounts.find_user(actor, username)
    accounts.require_superuser(actor)
    if Authenticator.objects.filter(user=user).delete()[0]:
        journal.record(actor, "two_step.disabled", user)


def _save(user: User) -> None:
    user.save(update_fields=["password", "link_digest"])
    journal.record(Actor.of(user), "password.changed", user)
