import shutil

import pytest

import evigraph
from tests.support.folders import write_task


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A ready run whose task folder and cache are gone."""
    root = tmp_path_factory.mktemp("finished")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVIGRAPH_HOME", str(root / "home"))
        run = evigraph.run(write_task(root / "task"), out=root / "run", ray="off", model="none")
    assert run.status == "ready", run.reason
    shutil.rmtree(root / "task")
    shutil.rmtree(root / "home")
    return run


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished.folder, tmp_path / "copy")
