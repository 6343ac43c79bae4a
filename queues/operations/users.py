"""Accounts. They are deactivated and never deleted, so that the journal and reviews keep their names."""

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db import IntegrityError, transaction

from queues.access import accounts
from queues.access.actor import Actor
from queues.errors import Duplicate, Forbidden, WrongState
from queues.inputs.people import NewUser, Preferences, UserChanges
from queues.models import Folder, User
from queues.operations import journal, orphaned_reviews, passwords

# The journal's name for the server itself.
RESERVED = "system"
# Upkeep frees the reviews that are left after this long.
FREEING_SECONDS = 3


def create_user(actor: Actor, new: NewUser) -> User:
    accounts.require_superuser(actor)
    return open_account(actor, new)


def open_account(actor: Actor, new: NewUser, folder: Folder | None = None) -> User:
    """The caller has checked the actor's right."""
    facts = new.model_dump(exclude={"username", "password"}, exclude_defaults=True)
    user = User(username=new.username, **facts, is_staff=new.is_superuser)
    passwords.assign(actor, user, new.password)
    try:
        with transaction.atomic():
            if (
                new.username.lower() == RESERVED
                or User.objects.filter(username__iexact=new.username).exists()
            ):
                raise _taken("username", new.username)
            _require_free_email(user, new.email)
            user.save()
            journal.record(actor, "user.created", user, folder=folder, after=facts)
    except IntegrityError:
        raise _taken("username", new.username) from None
    return user


@transaction.atomic
def update_user(actor: Actor, username: str, changes: UserChanges) -> User:
    """A manager may only deactivate, and only someone who has no rights elsewhere."""
    wanted = changes.model_dump(exclude_none=True)
    user = accounts.find_user(actor, username)
    # Two administrators must not each remove the other.
    administrators = list(
        User.objects.select_for_update(no_key=True).filter(is_superuser=True, is_active=True).order_by("pk")
    )
    user = accounts.lock(user)
    accounts.require_control(actor, user)
    if wanted != {"is_active": False}:
        accounts.require_superuser(actor)
    if False in (changes.is_active, changes.is_superuser):
        if administrators == [user]:
            raise WrongState(f"{user} is the last administrator.")
        if user == actor.user and changes.is_active is False:
            raise Forbidden("You can't deactivate yourself.")
        free_reviews_soon(user)
    if password := wanted.pop("password", None):
        passwords.assign(actor, user, password)
        journal.record(actor, "password.set", user)
    _require_free_email(user, wanted.get("email", ""))
    if changes.is_superuser and not user.is_superuser:
        accounts.require_trusted_tokens(user, None)
    was_active = user.is_active
    change = journal.changes({name: getattr(user, name) for name in wanted}, wanted)
    vars(user).update(wanted)
    user.is_staff = user.is_superuser
    if was_active and not user.is_active:
        _end_access(user)
    user.save()
    if change["after"]:
        verb = (
            "updated" if was_active == user.is_active else "reactivated" if user.is_active else "deactivated"
        )
        journal.record(actor, f"user.{verb}", user, **change)
    return user


def set_preferences(user: User, preferences: Preferences) -> User:
    values = preferences.model_dump(exclude_none=True)
    vars(user).update(values)
    user.save(update_fields=values)
    return user


def free_reviews_soon(user: User) -> None:
    """After the commit, because it goes in steps."""
    transaction.on_commit(lambda: orphaned_reviews.free(user, seconds=FREEING_SECONDS), robust=True)


def _end_access(user: User) -> None:
    """For good: reactivating brings back no token, link or session."""
    user.tokens.all().delete()
    user.link_digest = None
    theirs = [
        row.pk for row in Session.objects.iterator() if row.get_decoded().get(SESSION_KEY) == str(user.pk)
    ]
    Session.objects.filter(pk__in=theirs).delete()


def _require_free_email(user: User, email: str) -> None:
    if email and User.objects.filter(email__iexact=email).exclude(pk=user.pk).exists():
        raise _taken("email", email)


def _taken(field: str, value: str) -> Duplicate:
    return Duplicate(f"The {field} “{value}” is taken.", field=field)
