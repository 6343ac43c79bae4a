"""Whose account an actor may see, and whose they may act as."""

from django.db.models import QuerySet
from django.utils import timezone

from queues.access import scope
from queues.access.actor import Actor
from queues.errors import Forbidden, NotFound, WrongState
from queues.models import Folder, Membership, Role, User


def memberships(actor: Actor) -> QuerySet[Membership]:
    """The roles in the folders that the actor manages."""
    return Membership.objects.filter(folder__in=scope.folders(actor, Role.MANAGER))


def find_user(actor: Actor, username: str) -> User:
    """The actor, or a member of a folder that they manage."""
    user = named(username)
    if user and (actor.is_superuser or user == actor.user or memberships(actor).filter(user=user).exists()):
        return user
    raise NotFound(f"There is no user “{username[:150] if username.isprintable() else '?'}”.")


def named(username: str) -> User | None:
    return User.objects.filter(username=username).first() if username.isprintable() else None


def controls(actor: Actor, user: User) -> bool:
    """Whether acting as this user would give the actor no right that they lack."""
    if actor.is_superuser:
        return True
    folder_ids = {membership.folder_id for membership in user.memberships.all()}
    return bool(folder_ids) and folder_ids <= actor.folder_ids(Role.MANAGER) and not user.is_superuser


def require_control(actor: Actor, user: User) -> None:
    if not controls(actor, user):
        raise Forbidden(f"{user} has rights outside the folders that you manage. Ask an administrator.")


def require_trusted_tokens(user: User, folder: Folder | None) -> None:
    """Before a program gains rights in a folder, or in all: the makers of its tokens gain them too."""
    live = user.tokens.exclude(expires_at__lte=timezone.now()) if user.is_program else user.tokens.none()
    for issuer in map(Actor.of, User.objects.filter(pk__in=live.values("issuer"))):
        if not (issuer.has_role_in(folder.pk, Role.MANAGER) if folder else issuer.is_superuser):
            raise WrongState(
                f"{user} has a token made by someone who doesn't manage {folder or 'every folder'}. "
                "Have it revoked first, or add another program."
            )


def require_superuser(actor: Actor) -> None:
    if not actor.is_superuser:
        raise Forbidden("This needs an administrator.")


def lock(user: User) -> User:
    """As it is now. Take this before changing an account or handing out a way into it."""
    return User.objects.select_for_update(no_key=True).get(pk=user.pk)
