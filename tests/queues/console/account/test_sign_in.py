import time
from base64 import b32decode

from allauth.mfa.models import Authenticator
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.test import Client

from tests.factories import PASSWORD


def sign_in(user, password=PASSWORD, client=None):
    return (client or Client()).post("/login", {"login": user.username, "password": password})


def test_only_wrong_passwords_count_against_the_limit(member):
    user, other = member("viewer"), member("viewer")
    assert all(sign_in(user).status_code == 302 for _ in range(35))
    assert all("is wrong" in sign_in(user, "guess").text for _ in range(5))
    assert "Too many" in sign_in(user).text
    assert sign_in(other).status_code == 302


def test_a_deactivated_user_cannot_sign_in(member, client):
    assert "deactivated" in client.get(sign_in(member("viewer", is_active=False), client=client).url).text
    assert client.get("/settings").url == "/login?next=/settings"


def test_a_change_without_the_csrf_token_is_refused(member):
    client = Client(enforce_csrf_checks=True)
    client.force_login(member("admin"))
    for path in ("/settings", "/settings/tokens/new", "/logout", "/admin/queues/folder/add/"):
        assert client.post(path).status_code == 403
    assert client.post("/api/tokens").status_code == 401


def test_changing_the_password_signs_out_the_other_sessions(member, client_as):
    user = member("viewer")
    here, elsewhere = client_as(user), client_as(user)
    new = {"password": "another long one", "again": "another long one"}
    assert "not your current" in here.post("/settings/password", {**new, "current_password": "guess"}).text
    assert here.post("/settings/password", {**new, "current_password": PASSWORD}).status_code == 302
    assert [client.get("/settings").status_code for client in (here, elsewhere)] == [200, 302]


def test_two_step_sign_in_needs_the_code_and_stores_its_key_encrypted(member, client_as, client):
    user = member("admin")
    owner = client_as(user)
    confirm = owner.get("/settings/two-step/on", follow=True).redirect_chain[-1][0]
    secret = owner.post(confirm, {"password": PASSWORD}, follow=True).context["form"].secret

    def code():
        return {"code": TOTP(b32decode(secret), 6, SHA1(), 30).generate(time.time()).decode()}

    assert owner.post("/settings/two-step/on", code()).url == "/settings"
    assert secret not in str([Authenticator.objects.get().data, dict(owner.session)])

    assert sign_in(user, client=client).url == "/login/code"
    assert "Incorrect code" in client.post("/login/code", {"code": "abcdef"}).text
    assert client.get("/admin/").status_code == 302
    client.post("/login/code", code())
    assert client.get("/admin/").status_code == 200
    assert owner.post("/settings/two-step/off").url == "/settings"
    assert sign_in(user).url == "/"
