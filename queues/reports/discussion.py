from datetime import datetime
from uuid import UUID

from django.db.models import Q

from queues.access import scope
from queues.access.actor import Actor
from queues.errors import NotFound
from queues.inputs.paging import Paging
from queues.models import Attachment, Comment, Role
from queues.reports.paging import Page, page_of
from queues.reports.shape import Shape


class CommentShape(Shape):
    id: int
    author: str
    at: datetime
    text: str

    @classmethod
    def of(cls, comment: Comment) -> "CommentShape":
        return cls(id=comment.pk, author=comment.author, at=comment.at, text=comment.text)


class AttachmentShape(Shape):
    id: UUID
    name: str
    media_type: str
    size: int
    attempt: int
    author: str
    at: datetime

    @classmethod
    def of(cls, file: Attachment) -> "AttachmentShape":
        return cls(id=file.uuid, **{name: getattr(file, name) for name in cls.model_fields if name != "id"})


def comments(actor: Actor, key: str, paging: Paging) -> Page[Comment]:
    return page_of(scope.find_item(actor, key, Role.VIEWER, payloads=False).comments.all(), paging)


def attachments(actor: Actor, key: str, paging: Paging) -> Page[Attachment]:
    return page_of(scope.find_item(actor, key, Role.VIEWER, payloads=False).attachments.all(), paging)


def has_video(actor: Actor, key: str) -> bool:
    item = scope.find_item(actor, key, Role.VIEWER, payloads=False)
    return item.attachments.filter(media_type__startswith="video/").exists()


def find_attachment(actor: Actor, key: str, attachment_id: str | UUID) -> Attachment:
    item = scope.find_item(actor, key, Role.VIEWER, payloads=False)
    for attachment in item.attachments.filter(Q(uuid=scope.as_uuid(str(attachment_id)))):
        return attachment
    raise NotFound("This item has no such attachment.")
