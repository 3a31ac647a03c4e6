import pytest

from support import Node


@pytest.fixture
def node(tmp_path):
    simulated = Node(tmp_path)
    yield simulated
    simulated.close()
