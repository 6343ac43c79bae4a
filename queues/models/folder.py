import uuid

from django.db import models

from queues.models.user import User

SHARED = "Shared"


class Role(models.TextChoices):
    VIEWER = "viewer"
    REVIEWER = "reviewer"
    OPERATOR = "operator"
    MANAGER = "manager"
    PERFORMER = "performer"


class Folder(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    path = models.CharField(max_length=255, unique=True)

    class Meta:
        ordering = ["path"]

    def __str__(self) -> str:
        return self.path

    @property
    def lists_queue(self) -> models.Q:
        """For a query on queues: its own, and those shared with it."""
        return models.Q(folder=self) | models.Q(pk__in=self.shared_queues.values("pk"))

    def with_subfolders(self) -> list["Folder"]:
        # SQLite's `startswith` ignores case.
        nearby = Folder.objects.filter(path__startswith=self.path)
        return [folder for folder in nearby if f"{folder.path}/".startswith(f"{self.path}/")]


class Membership(models.Model):
    """A role on a folder, which reaches its subfolders."""

    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    folder = models.ForeignKey(Folder, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)

    class Meta:
        verbose_name = "role"
        constraints = [models.UniqueConstraint(fields=["user", "folder", "role"], name="membership_once")]

    def __str__(self) -> str:
        return f"{self.user} is {self.role} in {self.folder}"
