"""What the engine should do, in the plainest terms: no counters, indexes or steps."""

from dataclasses import dataclass, field

UNFINISHED = {"blocked", "delayed", "ready", "active"}


@dataclass(eq=False)
class Task:
    id: int
    queue: int
    state: str
    priority: int = 1
    group: int | None = None
    children: list["Task"] = field(default_factory=list)
    policy: str = "wait"
    retries_left: int = 1

    def is_held_back_by(self, child):
        given_up = child.state in ("failed", "canceled")
        return child.state != "completed" and not (self.policy == "ignore" and given_up)


class Model:
    def __init__(self, limits):
        self.limits, self.tasks, self.paused, self.stopped = limits, {}, set(), set()

    def having(self, **values):
        return [task for task in self.tasks.values() if all(getattr(task, n) == v for n, v in values.items())]

    def claimable(self, queue):
        room = (
            0 if queue in self.paused else self.limits[queue] - len(self.having(queue=queue, state="active"))
        )
        return sorted(self.having(queue=queue, state="ready"), key=lambda task: (task.priority, task.id))[
            :room
        ]

    def follow_children(self):
        for task in self.having(state="blocked"):  # In order of id, so children come first.
            holding = [child for child in task.children if task.is_held_back_by(child)]
            if not holding:
                task.state = "ready"
            elif task.policy == "fail" and any(child.state == "failed" for child in holding):
                task.state = "failed"

    def is_doomed(self, task, given_up):
        """Whether nothing that anyone could still do would complete it."""
        if task.state == "completed":
            return False
        if task.state == "canceled" or task in given_up or task.group in self.stopped:
            return True
        return task.policy != "ignore" and any(self.is_doomed(child, given_up) for child in task.children)

    def stranded(self, given_up=()):
        return [
            task
            for task in self.having(state="blocked")
            if task not in given_up and self.is_doomed(task, given_up)
        ]
