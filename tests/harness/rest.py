import httpx


class RestClient:
    """Calls routes under /api. The verbs return the JSON reply, and fail on an error status."""

    def __init__(self, url, token):
        headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx.Client(base_url=f"{url}/api", headers=headers, timeout=60, trust_env=False)

    def call(self, method, path, **options):
        reply = self.http.request(method, path, **options)
        assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text[:2000]}"
        return reply.json() if reply.content else None

    def get(self, path, **query):
        return self.call("GET", path, params=query or None)

    def post(self, path, body=None, **options):
        return self.call("POST", path, json=body, **options)

    def put(self, path, body):
        return self.call("PUT", path, json=body)

    def patch(self, path, body):
        return self.call("PATCH", path, json=body)

    def delete(self, path, **query):
        return self.call("DELETE", path, params=query or None)
