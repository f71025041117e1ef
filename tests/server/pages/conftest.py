import pytest

from runreel.client import Client
from runreel.client.admin import Admin
from tests.server.triage.conftest import project, served

__all__ = ["project", "served"]


@pytest.fixture
def viewer(project, served):
    """A client of the project that may read only metadata."""
    with Client(served[1], Admin(project.client).create_key("viewer", ["metadata"]).secret) as client:
        yield client
