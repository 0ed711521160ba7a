import gc
import os

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = [
    f"tests.support.{name}"
    for name in (
        "migrated",
        "cast",
        "docs_sites",
        "servers",
        "threads",
        "site",
        "sources",
        "notion",
        "browser",
        "gaps",
        "audits",
        "conversations",
        "graph_server",
        "progress",
        "reviews",
        "embeddings",
        "judges",
        "postgres",
        "uploads",
    )
]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

gc.set_threshold(50_000, 20, 20)


def pytest_collection_finish():
    """What is loaded by now stays to the end, so the garbage collector needn't walk it again and again."""
    gc.freeze()


@pytest.fixture(scope="session")
def django_db_setup(migrated_database):
    """In place of pytest-django's, which migrates anew in each process."""


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has every part, so a skip there means that something went untested."""
    report = yield
    if report.skipped and os.environ.get("KEBIVO_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"No skip is allowed here: {report.longrepr}"
    return report
