import pytest

from tests.support.project import Project


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture
def project(tmp_path):
    """An empty folder to generate in."""
    with Project(tmp_path) as made:
        yield made


@pytest.fixture(scope="module")
def shared_project(tmp_path_factory):
    """An empty folder that the tests of one module share."""
    with Project(tmp_path_factory.mktemp("project")) as made:
        yield made
