"""Back to the page from which a dialog or a form was opened, with its filters."""

from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRedirect

from queues.access.requests import ConsoleRequest


def way_back(request: ConsoleRequest, otherwise: str = "/items") -> str:
    path = request.POST.get("next") or request.GET.get("next") or request.htmx.current_url_abs_path or ""
    is_ours = path.startswith("/") and path.isprintable() and url_has_allowed_host_and_scheme(path, None)
    return path if is_ours else otherwise


def go_to(request: ConsoleRequest, path: str) -> HttpResponse:
    return HttpResponseClientRedirect(path) if request.htmx else redirect(path)
