from queues.management.items.reviewing import Reviewing


class Command(Reviewing):
    help = "Add, list, change and review the items in a folder's queues."
