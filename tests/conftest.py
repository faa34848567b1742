import engine
import pytest


@pytest.fixture(scope="session", autouse=True)
def cache_folder(tmp_path_factory):
    """Keeps every test out of the user's own cache.

    Each xdist worker has one, as a grading run deletes old copies of labs that another may be using.
    """
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADER_CACHE_DIR", str(folder))
        yield folder


@pytest.fixture(scope="session", autouse=True)
def shared_recordings(request, tmp_path_factory):
    """Gives `engine` one cache of fits and traces for the whole run, across xdist workers."""
    folder = tmp_path_factory.getbasetemp()
    if hasattr(request.config, "workerinput"):
        folder = folder.parent
    engine.shared_cache = folder / "recordings"
