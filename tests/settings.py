"""The real settings, in a scratch data folder and deaf to the developer's own variables.

KEBIVO_TEST_POSTGRES is the URL of a PostgreSQL server on which the tests may make databases.
KEBIVO_TEST_DATABASE=postgres runs every test on it.
"""

import atexit
import os
import shutil
import tempfile

for _name in list(os.environ):
    if _name in ("DATABASE_URL", "EMAIL_URL") or (_name.startswith("KEBIVO_") and "_TEST_" not in _name):
        del os.environ[_name]

_folder = os.environ["KEBIVO_DATA_DIR"] = tempfile.mkdtemp(prefix="kebivo-tests-")
os.environ["KEBIVO_EMBEDDING_MODEL"] = "off"  # tests about meaning turn it on
os.environ.pop("KEBIVO_RERANK_MODEL", None)  # it is on and off with the sentence model
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process that a test starts compiles Kebivo again
_owner = os.getpid()
atexit.register(lambda: os.getpid() == _owner and shutil.rmtree(_folder, ignore_errors=True))
if os.environ.get("KEBIVO_TEST_DATABASE") == "postgres":
    os.environ["DATABASE_URL"] = os.environ["KEBIVO_TEST_POSTGRES"]

from kebivo.settings import *  # noqa: E402, F403
from kebivo.settings import ALLOWED_HOSTS, DATABASES  # noqa: E402

# A file, so that threads meet SQLite's real locking.
_name = f"kebivo_test_{_owner}" if os.environ.pop("DATABASE_URL", None) else f"{_folder}/test.sqlite3"
DATABASES["default"]["TEST"] = {"NAME": _name}
if "init_command" in DATABASES["default"]["OPTIONS"]:
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"  # it needn't outlast a power cut
WHITENOISE_AUTOREFRESH = True  # or each new client lists every static file
ALLOWED_HOSTS = [*ALLOWED_HOSTS, "testserver"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
