"""Random operations, run on the engine and on a small model. After each one the two must agree."""

import random
from contextlib import suppress
from datetime import timedelta

import pytest

from queues.engine import clock, delays, edits, groups, holds, locked, steps, verify
from queues.errors import FlowUnsafe, WrongState
from queues.models import Item
from tests.driver import add, add_group, fresh
from tests.factories import QueueFactory
from tests.queues.engine.model import UNFINISHED, Model, Task


class Run:
    def __init__(self, seed, driver):
        self.random, self.driver = random.Random(seed), driver
        self.queues = [
            QueueFactory(concurrency_limit=n, max_retries=1, retry_delay_ms=0, breaker_threshold=None)
            for n in (2, 4)
        ]
        self.model = Model({queue.pk: queue.concurrency_limit for queue in self.queues})
        self.claims, self.groups = {}, []

    def some(self, count, *states):
        tasks = [task for task in self.model.tasks.values() if not states or task.state in states]
        return self.random.sample(tasks[-12:], min(count, len(tasks[-12:])))

    def add(self):
        queue, priority, deferred = (
            self.random.choice(self.queues),
            self.random.randrange(3),
            self.random.random() < 0.3,
        )
        item = add(queue, priority=priority, defer_at=clock.now() + timedelta(days=1) if deferred else None)
        self.model.tasks[item.pk] = Task(item.pk, queue.pk, "delayed" if deferred else "ready", priority)

    def add_batch(self):
        self.groups.append(group := add_group(self.random.choice(self.queues), 3))
        for item in group.items.order_by("id"):
            self.model.tasks[item.pk] = Task(item.pk, group.queue_id, "ready", group=group.pk)

    def add_parent(self):
        queue, children = self.random.choice(self.queues), self.some(self.random.randint(1, 3))
        policy = self.random.choice(["wait", "fail", "ignore"])
        task = Task(0, queue.pk, "blocked", children=children, policy=policy)
        try:
            task.id = add(
                queue, children=Item.objects.filter(pk__in=[c.id for c in children]), on_child_failure=policy
            ).pk
            self.model.tasks[task.id] = task
        except FlowUnsafe:
            assert any(self.model.is_doomed(child, ()) for child in children)

    def claim(self):
        expected = [task for queue in self.queues for task in self.model.claimable(queue.pk)]
        claims = {claim.item_id: claim for claim in self.driver.claim()}
        assert set(claims) == {task.id for task in expected}
        self.claims |= claims
        for task in expected:
            task.state = "active"

    def report(self):
        for task in self.some(2, "active"):
            ending = self.random.choice(["completed", "completed", "business", "application"])
            claims = [self.claims[task.id]]
            self.driver.complete(claims) if ending == "completed" else self.driver.fail(claims, kind=ending)
            task.state = "completed" if ending == "completed" else "failed"
            if ending == "application" and task.retries_left and task.group not in self.model.stopped:
                task.state, task.retries_left = "ready", 0

    def pause_or_resume(self):
        queue = self.random.choice(self.queues)
        self.model.paused ^= {queue.pk}
        with locked(queue, descendants=True) as ledger:
            holds.pause(ledger, queue, "test") if queue.pk in self.model.paused else holds.resume(
                ledger, queue
            )

    def promote(self):
        queue, count = self.random.choice(self.queues), self.random.choice([None, 1])
        expected = self.model.having(queue=queue.pk, state="delayed")[:count]
        with locked(queue) as ledger:
            assert delays.promote(ledger, ledger.queue(queue), count) == len(expected)
        for task in expected:
            task.state = "ready"

    def delete(self):
        for task in self.some(1):
            parents = [
                p
                for p in self.model.tasks.values()
                if task in p.children and p.state not in ("completed", "canceled")
            ]
            try:
                with locked(task.queue) as ledger:
                    edits.cancel(ledger, Item.objects.filter(pk=task.id))
            except WrongState:
                assert task.state == "active"
            except FlowUnsafe:
                assert parents
            else:
                assert task.state != "active"
                assert task.state != "completed" or not [p for p in parents if p.state in UNFINISHED]
                task.state = "canceled"

    def retry(self):
        for task in self.some(1, "failed"):
            with suppress(FlowUnsafe, WrongState):
                with locked(task.queue) as ledger:
                    edits.retry(ledger, ledger.load(Item.objects.filter(pk=task.id)))
                assert not [
                    p
                    for p in self.model.tasks.values()
                    if task in p.children and p.state in ("ready", "active")
                ]
                task.state, task.retries_left = "blocked", 1

    def stop(self):
        for group in self.random.sample(self.groups, min(1, len(self.groups))):
            members = self.model.having(group=group.pk)
            try:
                with locked(group.queue_id) as ledger:
                    stopped = groups.stop_unless_finished(ledger, group)
            except FlowUnsafe:
                assert self.model.stranded(members)
                return
            steps.bring_up_to_date(fresh(group))
            if stopped:
                self.model.stopped.add(group.pk)
                for task in members:
                    task.state = "canceled" if task.state in ("ready", "delayed") else task.state

    def step(self):
        weights = {
            **{self.add: 3, self.add_batch: 1, self.add_parent: 5, self.claim: 4, self.report: 6},
            **{self.pause_or_resume: 1, self.promote: 1, self.delete: 3, self.retry: 2, self.stop: 1},
        }
        self.random.choices(list(weights), list(weights.values()))[0]()
        self.model.follow_children()


@pytest.mark.parametrize("seed", range(4))
def test_the_engine_agrees_with_the_model_and_strands_nothing(driver, seed):
    run = Run(seed, driver)
    for _ in range(120):
        run.step()
        assert dict(Item.objects.values_list("id", "state")) == {
            t.id: t.state for t in run.model.tasks.values()
        }
        assert run.model.stranded() == []
        assert verify.problems() == []
