from typing import Any

from ninja import Query, Router

from queues.access import accounts, scope
from queues.access.requests import ApiRequest
from queues.api.short_lists import paged
from queues.inputs.base import Handle
from queues.inputs.journal import JournalQuery
from queues.inputs.paging import Paging
from queues.inputs.people import (
    Grant,
    NewFolder,
    NewMember,
    NewToken,
    NewUser,
    PasswordChange,
    Preferences,
    UserChanges,
)
from queues.models import User
from queues.operations import api_tokens, folders, members, passwords, users
from queues.reports import journal, people
from queues.reports.journal import EntryShape
from queues.reports.paging import page_of
from queues.reports.people import FolderShape, MemberShape, ProfileShape, TokenShape, UserShape
from queues.reports.shape import Listing, Shape

router = Router(by_alias=True)


class NewTokenShape(TokenShape):
    token: str


class InvitationShape(MemberShape):
    link: str | None


class LinkShape(Shape):
    link: str


class MemberQuery(Paging):
    folder: Handle | None = None


def _caller(request: ApiRequest) -> User:
    return accounts.find_user(request.actor, request.actor.name)


@router.get("/me", response=ProfileShape)
def get_profile(request: ApiRequest) -> Any:
    return people.profile(_caller(request))


@router.patch("/me", response=ProfileShape)
def set_preferences(request: ApiRequest, body: Preferences) -> Any:
    return people.profile(users.set_preferences(_caller(request), body))


@router.post("/me/password", response={204: None})
def change_password(request: ApiRequest, body: PasswordChange) -> None:
    passwords.change_password(_caller(request), body)


@router.get("/tokens", response=Listing[TokenShape])
def list_tokens(request: ApiRequest, paging: Query[Paging]) -> Any:
    """Yours, and those of the programs that you manage."""
    return paged(map(TokenShape.of, people.tokens(request.actor)), paging)


@router.post("/tokens", response={201: NewTokenShape})
def create_token(request: ApiRequest, body: NewToken) -> Any:
    """`token` is in this reply only."""
    token, secret = api_tokens.create_token(request.actor, body)
    return NewTokenShape(**dict(TokenShape.of(token)), token=secret)


@router.delete("/tokens/{id}", response={204: None})
def revoke_token(request: ApiRequest, id: str) -> None:
    api_tokens.revoke_token(request.actor, id)


@router.get("/folders", response=Listing[FolderShape])
def list_folders(request: ApiRequest, paging: Query[Paging]) -> Any:
    visible = scope.folders(request.actor, *scope.ANY_ROLE)
    return paged(map(FolderShape.of, visible), paging)


@router.post("/folders", response={201: FolderShape})
def create_folder(request: ApiRequest, body: NewFolder) -> Any:
    return FolderShape.of(folders.create_folder(request.actor, body))


@router.delete("/folders/{id}", response={204: None})
def delete_folder(request: ApiRequest, id: str) -> None:
    folders.delete_folder(request.actor, id)


@router.get("/members", response=Listing[MemberShape])
def list_members(request: ApiRequest, query: Query[MemberQuery]) -> Any:
    """The roles granted in the folders that you manage."""
    return page_of(people.members(request.actor, query.folder), query).shaped(MemberShape.of)


@router.post("/members", response={201: MemberShape})
def grant_role(request: ApiRequest, body: Grant) -> Any:
    return MemberShape.of(members.grant_role(request.actor, body))


@router.delete("/members", response={204: None})
def revoke_role(request: ApiRequest, grant: Query[Grant]) -> None:
    members.revoke_role(request.actor, grant)


@router.post("/invitations", response={201: InvitationShape})
def invite_member(request: ApiRequest, body: NewMember) -> Any:
    """Opens an account with one role. `link` sets a person's password."""
    membership, link = members.invite_member(request.actor, body, request.build_absolute_uri("/"))
    return InvitationShape(**dict(MemberShape.of(membership)), link=link)


@router.post("/users", response={201: UserShape})
def create_user(request: ApiRequest, body: NewUser) -> Any:
    return UserShape.of(users.create_user(request.actor, body))


@router.patch("/users/{username}", response=UserShape)
def update_user(request: ApiRequest, username: str, body: UserChanges) -> Any:
    """A manager may send only `{"isActive": false}`."""
    return UserShape.of(users.update_user(request.actor, username, body))


@router.post("/users/{username}/password-link", response={201: LinkShape})
def issue_password_link(request: ApiRequest, username: str) -> Any:
    return LinkShape(link=passwords.issue_link(request.actor, username, request.build_absolute_uri("/")))


@router.get("/journal", response=Listing[EntryShape])
def list_journal(request: ApiRequest, query: Query[JournalQuery]) -> Any:
    """A page may be short, or empty, and still have a `next`."""
    return journal.list_entries(request.actor, query)
