"""Reviewing every match. What a named verdict would refuse, these skip and count."""

from collections.abc import Sequence
from typing import ClassVar

from queues.access import reviewers
from queues.access.actor import Actor
from queues.engine import edits, guard, transitions
from queues.inputs.base import Input
from queues.inputs.review import Assignment, BulkCorrection, BulkReview
from queues.models import Queue, Role, State
from queues.operations import verdicts
from queues.operations.bulk.kind import BulkKind, Step


class ReviewKind(BulkKind):
    states, role = (State.FAILED,), Role.REVIEWER
    parameters: ClassVar[type[Input]] = BulkReview


class Retry(ReviewKind):
    name, label, past = "retry", "Retry", "Retried"
    effect = "Each gets a new attempt. One that fails again returns to its reviewer."
    position, oldest_first = 10, True

    def apply(self, step: Step) -> None:
        _keep_retryable(step)
        verdicts.retry(step.actor, step.ledger, step.items)


class Correct(ReviewKind):
    name, label, past = "correct", "Correct and retry", "Corrected and retried"
    effect = "Each gets these changes and a new attempt. Its history keeps the values from before."
    position, oldest_first = 11, True
    parameters = BulkCorrection

    def apply(self, step: Step) -> None:
        _keep_retryable(step)
        verdicts.correct_and_retry(step.actor, step.ledger, step.items, step.parameters)


class Verify(ReviewKind):
    name, label, past = "verify", "Verify", "Verified"
    effect = "You agree with the failure. Each stays failed and leaves the inbox."
    position = 20

    def apply(self, step: Step) -> None:
        step.keep_open_reviews()
        step.keep_safe(guard.Change.GIVE_UP)
        verdicts.verify(step.actor, step.ledger, step.items)


class Abandon(ReviewKind):
    name, label, past = "abandon", "Abandon", "Abandoned"
    effect = "You give up on the work. Each is marked abandoned and leaves the inbox."
    position = 21

    def apply(self, step: Step) -> None:
        step.keep_open_reviews()
        step.keep_safe(guard.Change.GIVE_UP)
        verdicts.abandon(step.actor, step.ledger, step.items)


class Assign(ReviewKind):
    name, label, past = "assign", "Assign", "Assigned"
    effect = "They move to their reviewer's inbox."
    position = 30
    parameters = Assignment

    def check(self, actor: Actor, parameters: Assignment, queues: Sequence[Queue]) -> None:
        known = {user.username for user in reviewers.of_any_queue(queues)}
        verdicts.require_eligible(self.usernames(actor, parameters), known)

    def usernames(self, actor: Actor, parameters: Assignment) -> list[str]:
        return parameters.reviewers

    def apply(self, step: Step) -> None:
        _keep_asked(step)
        names, turn = set(self.usernames(step.actor, step.parameters)), step.action.done
        assigned: list[int] = []
        for queue, items in step.by_queue():
            if users := [user for user in reviewers.of_queues([queue.pk]) if user.username in names]:
                first = turn % len(users)
                verdicts.assign(step.actor, step.ledger, items, users[first:] + users[:first])
                assigned += [item.pk for item in items]
                turn += len(items)
        step.keep(assigned, "The reviewer has no role in their folder")


class Take(Assign):
    name, label, past = "take", "Take", "Took"
    effect = "They move to your inbox."
    offered = False
    parameters = BulkReview  # type: ignore[assignment]

    def usernames(self, actor: Actor, parameters: Assignment) -> list[str]:
        return [actor.name]


class Unassign(ReviewKind):
    name, label, past = "unassign", "Unassign", "Unassigned"
    effect = "They return to Unassigned."
    position = 31

    def apply(self, step: Step) -> None:
        _keep_asked(step)
        step.keep([item.pk for item in step.items if item.reviewer_id], "They have no reviewer")
        verdicts.assign(step.actor, step.ledger, step.items, [])


def _keep_asked(step: Step) -> None:
    if step.parameters.only_open:
        step.keep_open_reviews()


def _keep_retryable(step: Step) -> None:
    _keep_asked(step)
    going = [item.pk for item in step.items if not transitions.is_stopped(step.ledger, item)]
    step.keep(going, "Their batch is stopped")
    step.keep([item.pk for item in edits.retryable(step.ledger, step.items)], "Their flow doesn't allow it")
