from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from uuid import UUID

from django.db.models import Q

from queues.models import Folder, Membership, Role, User

RANKED = (Role.VIEWER, Role.REVIEWER, Role.OPERATOR, Role.MANAGER)


def roles_including(*roles: Role) -> set[str]:
    """The roles whose holders may do what any of these may."""
    return {held for role in roles for held in (RANKED[RANKED.index(role) :] if role in RANKED else (role,))}


def paths_down_to(path: str) -> list[str]:
    """The folders whose roles reach this one, itself last."""
    return list(accumulate(path.split("/"), "{}/{}".format))


@dataclass
class Actor:
    """Who asks. Make one for each request: it remembers its roles."""

    name: str
    user: User | None = None

    @classmethod
    def of(cls, user: User) -> "Actor":
        return cls(user.username, user)

    @classmethod
    def system(cls, name: str = "system") -> "Actor":
        """The server itself, or someone at its command line. It may do anything."""
        return cls(name)

    @property
    def is_superuser(self) -> bool:
        return self.user is None or (self.user.is_active and self.user.is_superuser)

    def folder_ids(self, *roles: Role) -> set[UUID]:
        """Where one of these roles is granted or inherited. Superusers need none."""
        enough = roles_including(*roles)
        return {folder_id for folder_id, held in self._roles_by_folder.items() if held & enough}

    def has_role_in(self, folder_id: UUID, *roles: Role) -> bool:
        return self.is_superuser or bool(
            self._roles_by_folder.get(folder_id, set()) & roles_including(*roles)
        )

    @cached_property
    def _roles_by_folder(self) -> dict[UUID, set[str]]:
        grants = list(
            Membership.objects.filter(user=self.user, user__is_active=True).values_list(
                "folder__path", "role"
            )
        )
        if not grants:
            return {}
        roots = {path.partition("/")[0] for path, _ in grants}
        nearby = Q.create([("path__startswith", root) for root in roots], connector=Q.OR)
        return {
            folder_id: {role for granted, role in grants if f"{path}/".startswith(f"{granted}/")}
            for folder_id, path in Folder.objects.filter(nearby).values_list("id", "path")
        }
