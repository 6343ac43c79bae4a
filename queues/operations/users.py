"""Accounts. They are deactivated and never deleted, so that the journal and reviews keep their names."""

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from queues.access import accounts
from queues.access.actor import Actor
from queues.errors import Duplicate, Invalid
from queues.inputs.people import NewUser
from queues.models import Folder, User
from queues.operations import journal

# The journal's name for the server itself.
RESERVED = "system"


def create_user(actor: Actor, new: NewUser) -> User:
    accounts.require_superuser(actor)
    return open_account(actor, new)


def open_account(actor: Actor, new: NewUser, folder: Folder | None = None) -> User:
    """The caller has checked the actor's right."""
    facts = new.model_dump(exclude={"password"})
    user = User(**facts, is_staff=new.is_superuser)
    set_password(actor, user, new.password)
    message = f"The username “{new.username}” is taken."
    taken = Duplicate(message, fields={"username": message})
    if new.username.lower() == RESERVED or User.objects.filter(username__iexact=new.username).exists():
        raise taken
    try:
        with transaction.atomic():
            user.save()
            journal.record(actor, "user.created", user, folder=folder, **journal.changes({}, facts))
    except IntegrityError:
        raise taken from None
    return user


def set_password(actor: Actor, user: User, password: str | None) -> None:
    """Doesn't save. Whoever has the server's command line may choose any password."""
    if password and user.is_program:
        raise _bad_password("An account for a program has no password.")
    if password and actor.user:
        try:
            validate_password(password, user)
        except ValidationError as error:
            raise _bad_password(" ".join(error.messages)) from None
    user.set_password(password)


def _bad_password(message: str) -> Invalid:
    return Invalid(message, fields={"password": message})
