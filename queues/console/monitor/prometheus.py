from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from queues.access import tokens
from queues.api.root import error_reply
from queues.errors import Unauthorized
from queues.reports.prometheus import Readings


@login_not_required
@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    try:
        actor = tokens.authenticate(request.headers.get("Authorization"))
    except Unauthorized as error:
        return error_reply(error)
    return HttpResponse(generate_latest(Readings(actor)), content_type=CONTENT_TYPE_PLAIN_0_0_4)
