"""Each reply carries its policy's ETag. With If-Match, a write is refused once another has come between."""

from django.http import HttpResponse
from ninja import Router

from queues.access.requests import ApiRequest
from queues.inputs.control import ConcurrencyInput, DlqConfigInput, RateLimitInput, StallConfigInput
from queues.models import Queue
from queues.operations import policies as operations
from queues.reports import policies
from queues.reports.control import viewed_queue
from queues.reports.policies import Policy
from queues.reports.shape import Shape

router = Router(by_alias=True, tags=["Policies"])

SHAPES = {
    Policy.RATE_LIMIT: policies.rate_limit,
    Policy.CONCURRENCY: policies.concurrency,
    Policy.STALL_CONFIG: policies.stall_config,
    Policy.DLQ_CONFIG: policies.dlq_config,
}


def _reply(response: HttpResponse, policy: Policy, queue: Queue) -> Shape:
    response["ETag"] = f'"{policy.tag(queue)}"'
    return SHAPES[policy](queue)  # type: ignore[operator]


def _seen(request: ApiRequest) -> str | None:
    # A proxy that compresses replies marks their tags as weak.
    tag = request.headers.get("If-Match", "*")
    return None if tag == "*" else tag.removeprefix("W/").strip('"')


@router.get("/queues/{q}/limits", response=policies.LimitsShape)
def get_limits(request: ApiRequest, q: str) -> Shape:
    return policies.limits(viewed_queue(request.actor, q))


@router.get("/queues/{q}/rate-limit", response=policies.RateLimitShape)
def get_rate_limit(request: ApiRequest, response: HttpResponse, q: str) -> Shape:
    return _reply(response, Policy.RATE_LIMIT, viewed_queue(request.actor, q))


@router.put("/queues/{q}/rate-limit", response=policies.RateLimitShape)
def set_rate_limit(request: ApiRequest, response: HttpResponse, q: str, body: RateLimitInput) -> Shape:
    return _reply(
        response, Policy.RATE_LIMIT, operations.set_rate_limit(request.actor, q, body, _seen(request))
    )


@router.delete("/queues/{q}/rate-limit", response=policies.RateLimitShape)
def clear_rate_limit(request: ApiRequest, response: HttpResponse, q: str) -> Shape:
    return _reply(response, Policy.RATE_LIMIT, operations.clear_rate_limit(request.actor, q, _seen(request)))


@router.get("/queues/{q}/concurrency", response=policies.ConcurrencyShape)
def get_concurrency(request: ApiRequest, response: HttpResponse, q: str) -> Shape:
    return _reply(response, Policy.CONCURRENCY, viewed_queue(request.actor, q))


@router.put("/queues/{q}/concurrency", response=policies.ConcurrencyShape)
def set_concurrency(request: ApiRequest, response: HttpResponse, q: str, body: ConcurrencyInput) -> Shape:
    return _reply(
        response, Policy.CONCURRENCY, operations.set_concurrency(request.actor, q, body, _seen(request))
    )


@router.delete("/queues/{q}/concurrency", response=policies.ConcurrencyShape)
def clear_concurrency(request: ApiRequest, response: HttpResponse, q: str) -> Shape:
    return _reply(
        response, Policy.CONCURRENCY, operations.clear_concurrency(request.actor, q, _seen(request))
    )


@router.get("/queues/{q}/stall-config", response=policies.StallConfigShape)
def get_stall_config(request: ApiRequest, response: HttpResponse, q: str) -> Shape:
    return _reply(response, Policy.STALL_CONFIG, viewed_queue(request.actor, q))


@router.put("/queues/{q}/stall-config", response=policies.StallConfigShape)
def set_stall_config(request: ApiRequest, response: HttpResponse, q: str, body: StallConfigInput) -> Shape:
    return _reply(
        response, Policy.STALL_CONFIG, operations.set_stall_config(request.actor, q, body, _seen(request))
    )


@router.get("/queues/{q}/dlq-config", response=policies.DlqConfigShape)
def get_dlq_config(request: ApiRequest, response: HttpResponse, q: str) -> Shape:
    return _reply(response, Policy.DLQ_CONFIG, viewed_queue(request.actor, q))


@router.put("/queues/{q}/dlq-config", response=policies.DlqConfigShape)
def set_dlq_config(request: ApiRequest, response: HttpResponse, q: str, body: DlqConfigInput) -> Shape:
    return _reply(
        response, Policy.DLQ_CONFIG, operations.set_dlq_config(request.actor, q, body, _seen(request))
    )
