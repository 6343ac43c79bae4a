from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from queues.access.actor import Actor
from queues.inputs.item_filter import ItemFilter
from queues.reports.item_export import CONTENT_TYPES, Format, export_items


def download(actor: Actor, by: ItemFilter, form: Format) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        export_items(actor, by, form),
        content_type=CONTENT_TYPES[form],
        headers={"Content-Disposition": content_disposition_header(True, f"items.{form}")},
    )
