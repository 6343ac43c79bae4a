"""The product over real HTTP on loopback, with each request undone, so that every one meets the same data."""

import threading
from contextlib import contextmanager
from wsgiref.simple_server import WSGIRequestHandler, make_server

from django.core import signals
from django.core.handlers.wsgi import WSGIHandler
from django.db import DEFAULT_DB_ALIAS, close_old_connections, connections

from tests.access.asking import allow_pauses, undone


class QuietHandler(WSGIRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    """Yields the address. The server's thread borrows the test's connection, and so its transaction."""
    product, connection = WSGIHandler(), connections[DEFAULT_DB_ALIAS]

    def application(environ, start_response):
        connections[DEFAULT_DB_ALIAS] = connection
        with undone():
            reply = product(environ, start_response)
            body = b"".join(reply)
            reply.close()
        return [body]

    allow_pauses()
    connection.inc_thread_sharing()
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    with make_server("127.0.0.1", 0, application, handler_class=QuietHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            for signal in (signals.request_started, signals.request_finished):
                signal.connect(close_old_connections)
            connection.dec_thread_sharing()
