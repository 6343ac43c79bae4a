import hashlib
import secrets
from datetime import datetime, timedelta

from django.utils import timezone

from queues.access.actor import Actor
from queues.errors import Unauthorized
from queues.models import User
from queues.models.token import ApiToken

# The last use is noted this coarsely, so that reading doesn't mean writing.
LAST_USE_PRECISION = timedelta(minutes=1)


def issue(
    user: User, name: str = "", expires_at: datetime | None = None, issuer: User | None = None
) -> tuple[ApiToken, str]:
    """The token, and its secret, which can't be read again."""
    secret = f"qc_{secrets.token_hex(24)}"
    token = ApiToken(user=user, name=name, digest=digest(secret), prefix=secret[:9], expires_at=expires_at)
    token.issuer = issuer
    token.save()
    return token, secret


def authenticate(authorization: str | None) -> Actor:
    """From the value of an Authorization header."""
    scheme, _, secret = (authorization or "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthorized("Send an API token as `Authorization: Bearer TOKEN`.")
    now = timezone.now()
    for token in ApiToken.objects.filter(digest=digest(secret.strip())).select_related("user"):
        if token.expires_at and token.expires_at <= now:
            raise Unauthorized("This API token has expired.")
        if token.user.is_active:
            if token.last_used_at is None or now - token.last_used_at > LAST_USE_PRECISION:
                ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
            return Actor.of(token.user)
    raise Unauthorized("This API token is unknown or has been revoked.")


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
