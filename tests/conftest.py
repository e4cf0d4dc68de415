import signal

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test sees the user's cache or model, or another test's, or a real literature service."""
    monkeypatch.setenv("EVIGRAPH_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.delenv("EVIGRAPH_MODEL", raising=False)
    for service in ("ARXIV", "OPENALEX", "SEMANTIC_SCHOLAR", "CROSSREF"):
        monkeypatch.setenv(f"EVIGRAPH_{service}_URL", "off")
