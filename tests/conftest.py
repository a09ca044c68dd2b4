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
