"""Django's settings, made from the environment variables in docs/configuration.md."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from kebivo import environment

_package = Path(__file__).resolve().parent
# A wheel carries templates/ and fixtures/ inside the package; a checkout has them beside it.
_bundled = _package / "bundled" if (_package / "bundled").is_dir() else _package.parent

DATA_DIR = environment.open_data_folder()
FIXTURES_DIR = _bundled / "fixtures"
BASE_URL = environment.base_url(DATA_DIR)
RATE_LIMIT = environment.whole_number("KEBIVO_RATE_LIMIT", 1200)
ALLOW_NETWORKS = environment.networks("KEBIVO_ALLOW_NETWORKS")
AGENT_CONCURRENCY = max(1, environment.whole_number("KEBIVO_AGENT_CONCURRENCY", 8))
OVERDUE_DAYS = environment.whole_number("KEBIVO_OVERDUE_DAYS", 7)
METRICS_TOKEN = environment.text("KEBIVO_METRICS_TOKEN")
KEEP_DAYS = {
    kind: environment.whole_number(f"KEBIVO_KEEP_{kind.upper()}_DAYS", 0)
    for kind in ("reports", "rejections", "findings")
}
KEEP_CONVERSATIONS_DAYS = environment.whole_number("KEBIVO_KEEP_CONVERSATIONS_DAYS", 30)
GRAPHS = environment.graphs("KEBIVO_GRAPHS")
EMBEDDING_MODEL = environment.unless_off("KEBIVO_EMBEDDING_MODEL", "Xenova/all-MiniLM-L6-v2")
# Whoever has named a sentence model may have no internet, or questions in another language.
QUESTION_MODEL = environment.unless_off(
    "KEBIVO_QUESTION_MODEL",
    "" if environment.text("KEBIVO_EMBEDDING_MODEL") else "sentence-transformers/all-mpnet-base-v2",
)
RERANK_MODEL = environment.unless_off_or_empty("KEBIVO_RERANK_MODEL", "cross-encoder/ms-marco-MiniLM-L6-v2")
LLM_URL = environment.text("KEBIVO_LLM_URL")
LLM_MODEL = environment.text("KEBIVO_LLM_MODEL")
LLM_API_KEY = environment.text("KEBIVO_LLM_API_KEY")
LLM_USES = environment.llm_uses(LLM_URL, LLM_MODEL)
LLM_DAILY_TOKENS = environment.whole_number("KEBIVO_LLM_DAILY_TOKENS", 2_000_000)
LLM_TIMEOUT = environment.number_between("KEBIVO_LLM_TIMEOUT", 1, 600, default=60)
LLM_CONCURRENCY = environment.number_between("KEBIVO_LLM_CONCURRENCY", 1, 32, default=4)

DEBUG = False
SECRET_KEY = environment.secret_key(DATA_DIR)
DATABASES = {"default": environment.database(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_TZ = True
USE_I18N = False

_host = urlsplit(BASE_URL).hostname or ""
ALLOWED_HOSTS = [f"[{_host}]" if ":" in _host else _host, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [BASE_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BASE_URL.startswith("https:")
if SECURE_SSL_REDIRECT:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = urlsplit(BASE_URL).netloc
    SECURE_HSTS_SECONDS = 30 * 86_400
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# The theme's Alpine.js evaluates its attributes, and the theme sets styles inline.
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
)
# Cookies ignore the port, so Django's stock names would clash with another Django site on the host.
SESSION_COOKIE_NAME = "kebivo_session"
CSRF_COOKIE_NAME = "kebivo_csrf"
CSRF_FAILURE_VIEW = "kebivo.site.accounts.csrf.form_refused"

EMAIL_HOST = ""
globals().update(environment.mail())
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = environment.text("KEBIVO_FROM_EMAIL", "Kebivo <kebivo@localhost>")

INSTALLED_APPS = [
    "kebivo.site",
    "audit",
    "feedback",
    "knowledge",
    "kebivo.console",
    "kebivo.core",
    "unfold.apps.BasicAppConfig",
    "kebivo.site.admin_config.ConsoleConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_q",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "kebivo.site.middleware.EveryRequest",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "kebivo.site.middleware.StraightToApi",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
ROOT_URLCONF = "kebivo.site.urls"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_bundled / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["kebivo.console.templatetags.tickets"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

# Served straight from the installed packages, so there is no collectstatic step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "core.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
LOGOUT_REDIRECT_URL = "admin:login"

OIDC_URL, OIDC_NAME = environment.text("KEBIVO_OIDC_URL"), environment.text("KEBIVO_OIDC_NAME", "your company account")
OIDC_TRUST_EMAIL = environment.is_on("KEBIVO_OIDC_TRUST_EMAIL")
if OIDC_URL:  # only then, since loading it slows every command's start
    INSTALLED_APPS += ["allauth", "allauth.account", "allauth.socialaccount"]
    INSTALLED_APPS += ["allauth.socialaccount.providers.openid_connect"]
    MIDDLEWARE += ["allauth.account.middleware.AccountMiddleware"]
    SOCIALACCOUNT_ADAPTER = "kebivo.site.accounts.single_sign_on.Adapter"
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [environment.oidc_client(OIDC_URL, OIDC_NAME)]}}
    ACCOUNT_DEFAULT_HTTP_PROTOCOL = urlsplit(BASE_URL).scheme
    ACCOUNT_USER_MODEL_USERNAME_FIELD = None
    ACCOUNT_LOGIN_METHODS, ACCOUNT_SIGNUP_FIELDS = {"email"}, ["email*"]

Q_CLUSTER = {
    "name": "kebivo",
    "orm": "default",
    "broker_class": "kebivo.core.jobs.broker.JobBroker",
    "workers": 4,
    "poll": 0.2,
    # A task is handed out again after `retry` seconds, finished or not, so that must exceed `timeout`.
    "timeout": 900,
    "retry": 960,
    "ack_failures": True,
    "catch_up": False,
    "daemonize_workers": False,
    # Recycling a worker would cut short the corrections that its threads attend.
    "recycle": 1_000_000,
    "save_limit": -1,
    "log_level": "WARNING",
    "ALT_CLUSTERS": {
        # One process, so that the sentence model and the wordings' vectors are in memory once.
        "grouping": {"workers": 1},
        # Apart, so that a long audit neither starves deliveries nor meets their time limit.
        "audits": {"workers": 2, "poll": 1, "timeout": 43_200, "retry": 43_260},
    },
}

_log_format = environment.one_of("KEBIVO_LOG_FORMAT", "text" if os.isatty(2) else "json", "text", "json")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "kebivo.logs.Json"}, "text": {"()": "kebivo.logs.Text"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": _log_format}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "kebivo.requests": {"level": "INFO" if _log_format == "json" else "WARNING"},
        "django": {"handlers": [], "level": "ERROR"},
        "django.security.DisallowedHost": {"handlers": [], "level": "CRITICAL"},
    },
}

from kebivo.api.settings import REST_FRAMEWORK, SPECTACULAR_SETTINGS  # noqa: E402, F401
from kebivo.console.settings import UNFOLD  # noqa: E402, F401
