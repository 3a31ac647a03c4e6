import pytest

from machine import Machine
from support import Node


@pytest.fixture
def node(tmp_path):
    simulated = Node(tmp_path)
    yield simulated
    simulated.close()


@pytest.fixture
def machine(node):
    return Machine(node)
