"""Who may be given failed items to review."""

from collections.abc import Iterable, Sequence

from django.db.models import Q, QuerySet

from queues.access.actor import paths_down_to, roles_including
from queues.models import Folder, Membership, Queue, Role, User


def in_folders(folders: Iterable[Folder]) -> QuerySet[User]:
    paths = {path for folder in folders for path in paths_down_to(folder.path)}
    grants = Membership.objects.filter(folder__path__in=paths, role__in=roles_including(Role.REVIEWER))
    people = User.objects.filter(is_active=True, is_program=False)
    return people.filter(Q(is_superuser=True) | Q(pk__in=grants.values("user"))).order_by("username")


def of_queues(queue_ids: Iterable[int]) -> list[User]:
    """Those who may review in every one of these queues."""
    queues = Queue.objects.filter(id__among=set(queue_ids)).select_related("folder")
    homes = {frozenset([q.folder, *q.shared_with.all()]) for q in queues.prefetch_related("shared_with")}
    eligible = [set(in_folders(folders)) for folders in homes]
    return sorted(set.intersection(*eligible) if eligible else (), key=lambda user: user.username)


def of_any_queue(queues: Sequence[Queue]) -> QuerySet[User]:
    ids = [queue.pk for queue in queues]
    shared = Folder.objects.filter(shared_queues__id__among=ids).order_by()
    return in_folders(shared.union(Folder.objects.filter(queues__id__among=ids).order_by()))
