import pytest

from evigraph_actors.hosts import open_host


@pytest.fixture(scope="module")
def host():
    with open_host("off") as host:
        yield host
