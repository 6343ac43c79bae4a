"""Users, folders, roles and tokens."""

import unicodedata
from functools import cache
from typing import Annotated
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field

from queues.inputs.base import STORABLE, WHOLE, Handle, Input, Moment, Name
from queues.models import Role
from queues.models.folder import SHARED
from queues.models.user import Theme

FASTEST_REFRESH_MS = 500
SLOWEST_REFRESH_MS = 3_600_000
time_zones = cache(available_timezones)


def _username(name: str) -> str:
    name = unicodedata.normalize("NFKC", name)
    if not (name[0].isalnum() and all(letter.isalnum() or letter in "@.+-_" for letter in name)):
        raise ValueError("A username starts with a letter or digit, and has only those and @ . + - _")
    if len(name) > 150:
        raise ValueError("A username has at most 150 characters")
    return name


def _folder_path(path: str) -> str:
    names = [name.strip() for name in path.strip().strip("/").split("/")]
    if not all(name.strip(".") and name.isprintable() for name in names):
        raise ValueError("A path is folder names joined by /, such as Finance/Payables")
    return "/".join(names)


def _time_zone(name: str) -> str:
    if name not in time_zones():
        raise ValueError(f"“{name}” is not a time zone. Use a name such as Europe/Berlin")
    return name


Username = Annotated[str, Field(min_length=1, max_length=150), STORABLE, AfterValidator(_username)]
Password = Annotated[str, Field(min_length=1, max_length=1024), STORABLE]
Email = Annotated[str, Field(max_length=254, pattern=r"^([^@\s]+@[^@\s]+)?$"), STORABLE]
TimeZone = Annotated[Handle, AfterValidator(_time_zone)]
RoleName = Annotated[Role, BeforeValidator(lambda role: role.lower() if isinstance(role, str) else role)]


class NewUser(Input):
    username: Username
    password: Password | None = None
    email: Email = ""
    is_program: bool = False
    is_superuser: bool = False


class UserChanges(Input):
    password: Password | None = None
    email: Email | None = None
    is_active: bool | None = None
    is_superuser: bool | None = None


class NewFolder(Input):
    path: Annotated[Handle, AfterValidator(_folder_path)]


class Grant(Input):
    username: Handle
    role: RoleName
    folder: Handle = SHARED


class NewMember(Grant):
    username: Username
    email: Email = ""
    is_program: bool = False


class NewToken(Input):
    name: Name | None = None
    expires_at: Moment | None = None
    username: Handle | None = Field(None, description="A program that you manage. By default, yourself.")


class Preferences(Input):
    refresh_ms: Annotated[int, Field(ge=FASTEST_REFRESH_MS, le=SLOWEST_REFRESH_MS), WHOLE] | None = None
    theme: Theme | None = None
    time_zone: TimeZone | None = None


class NewPassword(Input):
    password: Password


class PasswordChange(NewPassword):
    current_password: Password
