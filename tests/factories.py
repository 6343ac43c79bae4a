import factory
from factory.django import DjangoModelFactory, Password

from queues.models import Folder, Membership, Queue, Trigger, User
from queues.operations.install import new_webhook_secret

PASSWORD = "a long test password"


class FolderFactory(DjangoModelFactory):
    class Meta:
        model = Folder
        django_get_or_create = ["path"]

    path = "Shared"


class UserFactory(DjangoModelFactory):
    class Meta:
        model = User

    username = factory.Sequence("user-{}".format)
    password = Password(PASSWORD)


class MembershipFactory(DjangoModelFactory):
    class Meta:
        model = Membership

    user = factory.SubFactory(UserFactory)
    folder = factory.SubFactory(FolderFactory)


class TriggerFactory(DjangoModelFactory):
    class Meta:
        model = Trigger

    name = factory.Sequence("trigger-{}".format)
    folder = factory.SubFactory(FolderFactory)
    url = "http://127.0.0.1:9/"


class QueueFactory(DjangoModelFactory):
    class Meta:
        model = Queue

    name = factory.Sequence("queue-{}".format)
    code = factory.LazyAttribute(lambda queue: queue.name.lower().replace(" ", "-"))
    folder = factory.SubFactory(FolderFactory)
    trigger = factory.SubFactory(TriggerFactory, folder=factory.SelfAttribute("..folder"))
    webhook_secret = factory.LazyFunction(new_webhook_secret)
