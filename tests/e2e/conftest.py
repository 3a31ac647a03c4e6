import pytest

from machine import Machine
from secured import Site, make_certificates


@pytest.fixture
def machine(node):
    return Machine(node)


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture
def site(node, certificates):
    return Site(node, certificates)
