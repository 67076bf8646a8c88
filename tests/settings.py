import atexit
import os
import shutil
import tempfile

# Tests never see the developer's own data folder, models or keys.
for name in list(os.environ):
    if name.startswith(("OPC_", "OPENAI_", "ANTHROPIC_", "GEMINI_")) and not name.startswith("OPC_TEST_"):
        del os.environ[name]
# Each process that a test starts would compile all that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["OPC_HOME"] = tempfile.mkdtemp(prefix="opc-tests-")
atexit.register(shutil.rmtree, os.environ["OPC_HOME"], ignore_errors=True)
os.environ["DATABASE_URL"] = os.environ.get("OPC_TEST_DATABASE_URL", "")

from opc_site.settings import *  # noqa: E402, F403
from opc_site.settings import ALLOWED_HOSTS, DATABASES, OPC_HOME  # noqa: E402

# Workers use the database from their own threads, so it is a file, and each test process has its own.
DATABASES["default"]["TEST"] = {
    "NAME": f"opc_test_{os.getpid()}" if os.environ["DATABASE_URL"] else str(OPC_HOME / "test.sqlite3")
}
ALLOWED_HOSTS.append("testserver")
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
