"""A folder's members, which its managers handle."""

from django.db import transaction

from queues.access import accounts, scope
from queues.access.actor import Actor
from queues.errors import Invalid, NotFound
from queues.inputs.people import Grant, NewMember, NewUser
from queues.models import Membership, Role
from queues.operations import journal, passwords, users


@transaction.atomic
def grant_role(actor: Actor, grant: Grant) -> Membership:
    """Granting a role again changes nothing."""
    folder = scope.find_folder(actor, grant.folder, Role.MANAGER)
    user = accounts.named(grant.username)
    if user is None:
        raise Invalid(f"There is no user “{grant.username}”.", field="username")
    accounts.require_trusted_tokens(accounts.lock(user), folder)
    membership, created = Membership.objects.get_or_create(user=user, folder=folder, role=grant.role)
    if created:
        journal.record(actor, "role.granted", user, folder=folder, role=grant.role)
    return membership


@transaction.atomic
def revoke_role(actor: Actor, grant: Grant) -> None:
    folder = scope.find_folder(actor, grant.folder, Role.MANAGER)
    membership = folder.memberships.filter(user__username=grant.username, role=grant.role).first()
    if membership is None:
        raise NotFound(f"{grant.username} was not made {grant.role} in {folder}.")
    membership.delete()
    journal.record(actor, "role.revoked", membership.user, folder=folder, role=grant.role)
    users.free_reviews_soon(membership.user)


@transaction.atomic
def invite_member(actor: Actor, new: NewMember, address: str) -> tuple[Membership, str | None]:
    """Open an account with one role. A person's comes with the link that sets their password."""
    folder = scope.find_folder(actor, new.folder, Role.MANAGER)
    account = NewUser(username=new.username, email=new.email, is_program=new.is_program)
    user = users.open_account(actor, account, folder)
    membership = grant_role(actor, new)
    return membership, None if user.is_program else passwords.issue_link(actor, user.username, address)
