"""The packages of `./dev package`, installed only into scratch roots."""

import subprocess

import pytest

from scratch_host import PACKAGES, ScratchHost, package
from support import need


@pytest.fixture(autouse=True, scope="session")
def built():
    need(PACKAGES.exists(), "./dev package, and GPUMETER_TEST_BUILD=build-release")


@pytest.fixture(scope="session")
def tree(built, tmp_path_factory):
    """The .deb's files."""
    folder = tmp_path_factory.mktemp("tree")
    subprocess.run(["dpkg-deb", "--extract", package("deb"), folder], check=True)
    return folder / "usr"


@pytest.fixture
def host(tmp_path):
    return ScratchHost(tmp_path / "root")
