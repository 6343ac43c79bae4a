import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured
from django.http.request import split_domain_port

from config.keyfile import read_or_generate


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        raise ImproperlyConfigured(f"The setting {name} can't be used: {error}") from error


env = environ.Env()
env.read_env(Path(".env"))

# A wheel carries templates and static inside this package; a checkout has them beside it.
PACKAGE_DIR = Path(__file__).resolve().parent
ASSET_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

QC_DATA_DIR = Path(env.str("QC_DATA_DIR", "data")).resolve()
with reading("QC_DATA_DIR"):
    QC_DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    SECRET_KEY = env.str("QC_SECRET_KEY", "") or read_or_generate(QC_DATA_DIR / "keys" / "secret")
QC_ADMIN_PASSWORD = env.str("QC_ADMIN_PASSWORD", "")
QC_WORKSPACE_NAME = env.str("QC_WORKSPACE_NAME", "Workspace")
with reading("QC_ALLOWED_NETWORKS"):
    QC_ALLOWED_NETWORKS = [
        ip_network(n.strip(), strict=False) for n in env.list("QC_ALLOWED_NETWORKS", default=[])
    ]
QC_TRIGGER_MODULES = [name.strip() for name in env.list("QC_TRIGGER_MODULES", default=[])]
if trigger_path := env.str("QC_TRIGGER_PATH", ""):
    sys.path.append(str(Path(trigger_path).resolve()))
with reading("QC_SHUTDOWN_GRACE"):
    QC_SHUTDOWN_GRACE = float(env.str("QC_SHUTDOWN_GRACE", "") or 10)
    if not 0 <= QC_SHUTDOWN_GRACE <= 86_400:
        raise ValueError("it must be 0 to 86400 seconds")
QC_ENCRYPTION_KEYS = env.list("QC_ENCRYPTION_KEYS", default=[])
QC_ENCRYPTION_KEY_FILE = QC_DATA_DIR / "keys" / "encryption"

QC_PUBLIC_URL = env.str("QC_PUBLIC_URL", "").rstrip("/")
with reading("QC_PUBLIC_URL"):
    public = urlsplit(QC_PUBLIC_URL)
    if QC_PUBLIC_URL and (public.scheme not in ("http", "https") or not public.hostname or public.path):
        raise ValueError("it must look like https://queues.example.com, with no path")
ALLOWED_HOSTS = [host.strip() for host in env.list("QC_ALLOWED_HOSTS", default=[])] or (
    [split_domain_port(public.netloc)[0], "localhost", "127.0.0.1", "[::1]"] if QC_PUBLIC_URL else ["*"]
)
CSRF_TRUSTED_ORIGINS = [QC_PUBLIC_URL] if QC_PUBLIC_URL else []
CSRF_COOKIE_HTTPONLY = True
if public.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_SSL_HOST = public.netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz", "^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 86_400
    # Joining the browsers' preload list is hard to undo, and is for the domain's owner to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]
with reading("QC_PROXY_COUNT"):
    ALLAUTH_TRUSTED_PROXY_COUNT = int(env.str("QC_PROXY_COUNT", "") or public.scheme == "https")

if QC_EMAIL_URL := env.str("QC_EMAIL_URL", ""):
    with reading("QC_EMAIL_URL"):
        if not QC_EMAIL_URL.startswith(("smtp://", "smtp+tls://", "smtp+ssl://")):
            raise ValueError("it must look like smtp+tls://USER:PASSWORD@HOST:587")
        vars().update(env.email_url("QC_EMAIL_URL"))
DEFAULT_FROM_EMAIL = env.str("QC_EMAIL_FROM", "queue-control@localhost")

INSTALLED_APPS = [
    "queues",
    "batches",
    "config.processes",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "django_htmx",
    "django_typer",
    "lucide",
    "ninja",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "queues.console.middleware.ConsoleMiddleware",
]
AUTH_USER_MODEL = "queues.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword", "UserAttributeSimilarity")
]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "/login"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "queues.console.account.adapters.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
# Only failures count: a whole office may sign in from one address.
ACCOUNT_RATE_LIMITS = {"login": None, "login_failed": "30/m/ip,5/5m/key"}
MFA_ADAPTER = "queues.console.account.adapters.SecondStepAdapter"
MFA_SUPPORTED_TYPES = ["totp"]
MFA_TOTP_ISSUER = f"Queue Control {QC_WORKSPACE_NAME}"
MFA_TOTP_TOLERANCE = 1
MFA_ALLOW_UNVERIFIED_EMAIL = True
if QC_OIDC_ISSUER := env.str("QC_OIDC_ISSUER", "").rstrip("/"):
    INSTALLED_APPS += ["allauth.socialaccount", "allauth.socialaccount.providers.openid_connect"]
    SOCIALACCOUNT_ADAPTER = "queues.console.account.single_sign_on.Adapter"
    # The policy's form-action would stop a form's redirect to the provider.
    SOCIALACCOUNT_LOGIN_ON_GET = True
    provider = {
        "provider_id": "oidc",
        "name": "single sign-on",
        "client_id": env.str("QC_OIDC_CLIENT_ID"),
        "secret": env.str("QC_OIDC_CLIENT_SECRET"),
        "settings": {"server_url": QC_OIDC_ISSUER, "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [provider]}}
# Room for 10 MB of CSV inside a JSON string. Uploaded files are not counted here.
DATA_UPLOAD_MAX_MEMORY_SIZE = 24_000_000
ROOT_URLCONF = "config.urls"
APPEND_SLASH = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSET_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSET_DIR / "static"]
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = Path(env.str("QC_STORAGE_DIR", "") or QC_DATA_DIR / "files").resolve()
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "queues.scratch.UploadHandler",
]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

DATABASES: dict[str, dict[str, Any]]
if env.str("DATABASE_URL", ""):
    with reading("DATABASE_URL"):
        if not env.str("DATABASE_URL").startswith(("postgres://", "postgresql://", "sqlite:///")):
            raise ValueError("it must start with postgres://")
        DATABASES = {"default": env.db_url("DATABASE_URL")}
else:
    DATABASES = {
        "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": QC_DATA_DIR / "queue-control.db"}
    }
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    DATABASES["default"]["ENGINE"] = "config.sqlite"
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
DATABASES["default"] |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}

CACHES: dict[str, dict[str, Any]]
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if REDIS_URL := env.str("REDIS_URL", ""):
    with reading("REDIS_URL"):
        if not REDIS_URL.startswith(("redis://", "rediss://")) or urlsplit(REDIS_URL).port == 0:
            raise ValueError("it must look like redis://HOST:PORT/0")
    REDIS_TIMEOUTS = {"socket_timeout": 2, "socket_connect_timeout": 2}
    CACHES = {
        "default": {
            "BACKEND": "django.core.cache.backends.redis.RedisCache",
            "LOCATION": REDIS_URL,
            "OPTIONS": REDIS_TIMEOUTS,
        }
    }
    CELERY_BROKER_URL = REDIS_URL
    CELERY_BROKER_TRANSPORT_OPTIONS = REDIS_TIMEOUTS
    CELERY_WORKER_DISABLE_PREFETCH = True
else:
    CACHES = {
        "default": {
            "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
            "LOCATION": QC_DATA_DIR / "cache",
        }
    }
    CELERY_BROKER_URL = "filesystem://localhost"
    CELERY_BROKER_TRANSPORT = "config.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"folder": str(QC_DATA_DIR / "broker")}
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# Concerns only tasks that are acknowledged late, and there are none. Unset, Celery warns at each outage.
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True
CELERY_WORKER_LOST_WAIT = 1.0
CELERY_WORKER_PROC_ALIVE_TIMEOUT = 30.0
CELERY_TASK_ROUTES = {
    "queues.drain": {"queue": "runs"},
    "queues.tick": {"queue": "upkeep"},
    "queues.chore": {"queue": "chores"},
}
CELERY_BEAT_SCHEDULE = {"tick": {"task": "queues.tick", "schedule": 1.0}}

with reading("QC_LOG_FORMAT"):
    if (log_format := env.str("QC_LOG_FORMAT", "") or "text") not in ("text", "json"):
        raise ValueError("it must be text or json")
known_secrets = [
    SECRET_KEY,
    QC_ADMIN_PASSWORD,
    *QC_ENCRYPTION_KEYS,
    DATABASES["default"].get("PASSWORD") or "",
    urlsplit(REDIS_URL).password or "",
    vars().get("EMAIL_HOST_PASSWORD") or "",
    env.str("QC_OIDC_CLIENT_SECRET", ""),
]
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": f"config.logs.{log_format.capitalize()}", "secrets": known_secrets}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        **{package: {"level": "INFO"} for package in ("config", "queues", "batches")},
    },
}
