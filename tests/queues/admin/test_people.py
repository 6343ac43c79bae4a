from queues.models import Folder, JournalEntry, Membership, User
from tests.factories import PASSWORD

ADMIN = "/admin/queues"


def test_admin_saves_through_operations_and_shows_their_refusals(client_as):
    admin = client_as("admin")
    weak = admin.post(f"{ADMIN}/user/add/", {"username": "operator", "new_password": "123"})
    assert "too short" in weak.context["adminform"].form.errors["new_password"][0]
    assert "folder names" in admin.post(f"{ADMIN}/folder/add/", {"path": "a//b"}).text
    assert not JournalEntry.objects.exists()

    admin.post(f"{ADMIN}/user/add/", {"username": "operator", "new_password": PASSWORD})
    admin.post(f"{ADMIN}/folder/add/", {"path": "Finance/Payables"})
    user, folder = User.objects.get(username="operator"), Folder.objects.get(path="Finance")
    admin.post(f"{ADMIN}/membership/add/", {"user": user.pk, "folder": folder.pk, "role": "operator"})
    admin.post(f"{ADMIN}/membership/{Membership.objects.get().pk}/delete/", {"post": "yes"})
    assert user.check_password(PASSWORD)
    actions = list(JournalEntry.objects.order_by("pk").values_list("action", flat=True))
    assert actions == ["user.created", "folder.created", "folder.created", "role.granted", "role.revoked"]
    assert (
        "has subfolders"
        in admin.post(f"{ADMIN}/folder/{folder.pk}/delete/", {"post": "yes"}, follow=True).text
    )
    assert admin.post(f"{ADMIN}/user/{user.pk}/delete/", {"post": "yes"}).status_code == 403


def test_admin_is_for_superusers_and_has_no_sign_in_of_its_own(client_as, client, member):
    assert client_as("manager").get("/admin/", follow=True).status_code == 403
    reply = client.post("/admin/login/", {"username": member("admin").username, "password": PASSWORD})
    assert reply.url.startswith("/login?")
    assert "_auth_user_id" not in client.session
    apps = client_as("admin").get("/admin/").context["app_list"]
    assert {app["app_label"] for app in apps} - {"batches"} == {"queues"}
