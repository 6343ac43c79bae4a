"""A folder's members, which its managers handle."""

from django.db import transaction

from queues.access import accounts, scope
from queues.access.actor import Actor
from queues.errors import Invalid
from queues.inputs.people import Grant
from queues.models import Membership, Role
from queues.operations import journal


@transaction.atomic
def grant_role(actor: Actor, grant: Grant) -> Membership:
    """Granting a role again changes nothing."""
    folder = scope.find_folder(actor, grant.folder, Role.MANAGER)
    user = accounts.named(grant.username)
    if user is None:
        message = f"There is no user “{grant.username}”."
        raise Invalid(message, fields={"username": message})
    membership, created = Membership.objects.get_or_create(user=user, folder=folder, role=grant.role)
    if created:
        journal.record(actor, "role.granted", user, folder=folder, role=grant.role)
    return membership
