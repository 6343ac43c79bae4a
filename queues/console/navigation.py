"""The sidebar's links."""

from typing import NamedTuple


class Link(NamedTuple):
    label: str
    path: str
    icon: str
    count_path: str = ""
    # Pages with no link of their own, which count as part of this one.
    related: tuple[str, ...] = ()

    def covers(self, path: str) -> bool:
        return any(path == own or path.startswith(f"{own}/") for own in (self.path, *self.related))


SECTIONS = {
    "": [
        Link("Overview", "/", "layout-dashboard", related=("/stats", "/alerts", "/webhooks")),
        Link("Queue Control", "/queue-control", "sliders-horizontal"),
    ],
    "Work": [
        Link("Batches", "/batches", "file-spreadsheet"),
        Link("Items", "/items", "list"),
        Link("Review", "/review", "inbox", count_path="/review/count"),
    ],
    "System": [
        Link("Queues", "/queues", "layers", related=("/archives",)),
        Link("Triggers", "/triggers", "zap"),
        Link("Workers", "/workers", "server"),
        Link("Journal", "/journal", "scroll-text"),
        Link("Settings", "/settings", "settings"),
    ],
}


def current_link(path: str) -> Link | None:
    return next((link for links in SECTIONS.values() for link in links if link.covers(path)), None)
