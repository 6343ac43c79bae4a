from uuid import uuid4

import pytest


class Site:
    """One new queue on the shared stack, and the page open on it."""

    def __init__(self, api, page, **fields):
        self.api, self.page = api, page
        self.name = f"Orders {uuid4().hex[:6]}"
        self.code = api.post("/queues", {"name": self.name, **fields})["code"]
        self.path = f"/queues/{self.code}"
        self.last_action = page.locator("#last-action p")

    def add(self, count=1, **fields):
        items = [{"content": {}, **fields}] * count
        return self.api.post(f"{self.path}/items/bulk", {"items": items})["keys"]

    def open(self):
        self.page.goto(f"/queue-control?queue={self.code}")

    def refresh(self):
        """Polls at once, without moving the focus."""
        self.page.evaluate("document.querySelector('[data-refresh-now]').click()")

    def button(self, name, within="main"):
        return self.page.locator(within).get_by_role("button", name=name, exact=True)

    def count(self, card):
        return self.page.locator(f"#counts [data-state={card}] strong")


@pytest.fixture
def new_site(stack, page):
    return lambda **fields: Site(stack.api, page, **fields)


@pytest.fixture
def site(new_site):
    return new_site()
