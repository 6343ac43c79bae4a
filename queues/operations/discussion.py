"""Commenting on an item, and attaching files to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from uuid import UUID, uuid4

from django.core.files import File
from django.db.models import Q

from queues import codec, limits
from queues.access import scope
from queues.access.actor import Actor
from queues.engine import locked
from queues.errors import Forbidden, TooLarge, WrongState
from queues.inputs.base import parse
from queues.inputs.discussion import AttachmentInput, CommentInput
from queues.models import Attachment, Comment, Item, Role
from queues.models.discussion import stored_file
from queues.operations import journal, performers

# No browser runs any of these. Every other file is only ever downloaded.
SHOWN_TYPES = {
    **{f".{name}": f"image/{name}" for name in ("png", "jpeg", "gif", "webp", "avif", "bmp")},
    **{f".{name}": "text/plain" for name in ("log", "txt", "out", "json", "jsonl", "csv")},
    ".jpg": "image/jpeg",
    ".mp4": "video/mp4",
    ".m4v": "video/mp4",
    ".mov": "video/quicktime",
    ".webm": "video/webm",
    ".ogv": "video/ogg",
}


def add_comment(actor: Actor, key: str, asked: CommentInput) -> Comment:
    item = scope.find_item(actor, key, Role.REVIEWER, payloads=False)
    with _in_place(item):
        text = codec.encode(asked.text, encrypted=item.queue.encrypted)
        return Comment.objects.create(item=item, author=actor.name, stored_text=text)


def attach_to_item(actor: Actor, key: str, file: File, uuid: UUID | None = None) -> Attachment:
    item = scope.find_item(actor, key, Role.REVIEWER, payloads=False)
    return _attach(actor, item, item.attempt, file, uuid)


def attach_to_attempt(actor: Actor, unique_key: str, file: File, uuid: UUID | None = None) -> Attachment:
    """Also after the attempt has ended: a recording is often finished last."""
    return _attach(actor, *performers.own_attempt(actor, unique_key), file, uuid)


def remove_attachment(actor: Actor, attachment: Attachment) -> None:
    item = attachment.item
    scope.require_role(actor, item.queue, Role.REVIEWER)
    if attachment.author != actor.name and not scope.has_role(actor, item.queue, Role.OPERATOR):
        raise Forbidden("Removing another's attachment needs the operator role in the folder.")
    with _in_place(item):
        journal.record(actor, "item.detached", item, name=attachment.name)
        attachment.delete()


def require_attachable(size: int) -> None:
    if size > limits.ATTACHMENT_BYTES:
        raise TooLarge(f"The file is larger than the limit of {limits.ATTACHMENT_BYTES // 10**6} MB.")


def _attach(actor: Actor, item: Item, attempt: int, file: File, uuid: UUID | None) -> Attachment:
    """One `uuid` makes one attachment, however often it is given."""
    if attached := item.attachments.filter(Q(uuid=uuid)).first():
        return attached
    require_attachable(file.size)
    name, sealed = parse(AttachmentInput, {"name": file.name}).name, item.queue.encrypted
    with stored_file(file.chunks(), sealed=sealed) as path, _in_place(item):
        return Attachment.objects.create(
            uuid=uuid or uuid4(),
            item=item,
            attempt=attempt,
            author=actor.name,
            stored_name=codec.encode(name, encrypted=sealed),
            media_type=SHOWN_TYPES.get(PurePosixPath(name).suffix.lower(), "application/octet-stream"),
            size=file.size,
            path=path,
            sealed=sealed,
        )


@contextmanager
def _in_place(item: Item) -> Iterator[None]:
    """Keep the item from being removed, or moved to an encrypted queue, while a row is added to it."""
    with locked(item.queue_id):
        if not Item.objects.filter(pk=item.pk, queue_id=item.queue_id).exists():
            raise WrongState(f"The item {item} has just been moved or removed.")
        yield
