import getpass

from queues.access.actor import Actor


def command_line_actor() -> Actor:
    """The journal names the operating system's user."""
    try:
        return Actor.system(f"{getpass.getuser()} (command line)")
    except (KeyError, OSError):  # A container's user may have no name.
        return Actor.system("command line")
