import pytest

from machine import Machine


@pytest.fixture
def machine(node):
    return Machine(node)
