"""Users, folders, members and tokens, as far as the actor may see them."""

from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet

from queues.access import accounts, scope
from queues.access.actor import Actor
from queues.models import ApiToken, Folder, Membership, Role, User
from queues.reports.shape import Shape


class FolderShape(Shape):
    id: UUID
    path: str

    @classmethod
    def of(cls, folder: Folder) -> "FolderShape":
        return cls(id=folder.pk, path=folder.path)


class MemberShape(Shape):
    username: str
    folder: str
    role: Role
    is_program: bool
    is_active: bool

    @classmethod
    def of(cls, membership: Membership) -> "MemberShape":
        user = membership.user
        return cls(
            username=user.username,
            folder=membership.folder.path,
            role=Role(membership.role),
            is_program=user.is_program,
            is_active=user.is_active,
        )


class UserShape(Shape):
    id: UUID
    username: str
    email: str
    is_active: bool
    is_program: bool
    is_superuser: bool

    @classmethod
    def of(cls, user: User) -> "UserShape":
        return cls.model_validate(user, from_attributes=True)


class ProfileShape(UserShape):
    refresh_ms: int
    theme: str
    time_zone: str
    roles: list[MemberShape]


class TokenShape(Shape):
    id: UUID
    username: str
    name: str
    prefix: str
    created_at: datetime
    expires_at: datetime | None
    last_used_at: datetime | None

    @classmethod
    def of(cls, token: ApiToken) -> "TokenShape":
        return cls.model_validate({**vars(token), "username": token.user.username})


def profile(user: User) -> ProfileShape:
    roles = [MemberShape.of(membership) for membership in user.memberships.select_related("folder")]
    return ProfileShape.model_validate({**vars(user), "roles": roles})


def members(actor: Actor, folder: str | None = None) -> QuerySet[Membership]:
    """The roles granted on one folder, or on all that the actor manages."""
    rows = accounts.memberships(actor).select_related("user", "folder").prefetch_related("user__memberships")
    return rows.filter(folder=scope.find_folder(actor, folder, Role.MANAGER)) if folder else rows


def token_owners(actor: Actor) -> list[User]:
    """The actor, then the programs that they may make tokens for."""
    programs = User.objects.filter(is_program=True, is_active=True).exclude(username=actor.name)
    if not actor.is_superuser:
        programs = programs.filter(pk__in=accounts.memberships(actor).values("user"))
    found = programs.order_by("username").prefetch_related("memberships")
    return [
        user
        for user in (actor.user, *found)
        if user and (user == actor.user or accounts.controls(actor, user))
    ]


def tokens(actor: Actor) -> QuerySet[ApiToken]:
    return (
        ApiToken.objects.filter(user__in=token_owners(actor)).select_related("user").order_by("-created_at")
    )
