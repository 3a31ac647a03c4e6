import re
import tarfile

import pytest

from scratch_host import GLIBC, TOOLCHAIN, output, package
from tools.harness import ROOT

PROGRAMS = ["bin/gpumeter", "lib/gpumeter/sim/libnvidia-ml.so.1"]


def rpm(question):
    return output("rpm", "--query", "--package", "--dbpath=/nonexistent", question, package("rpm")).splitlines()


@pytest.mark.parametrize("program", PROGRAMS)
def test_it_needs_only_glibc_2_28(tree, program):
    dynamic = output("readelf", "--wide", "--dynamic", tree / program)
    assert {"libc.so.6"} <= set(re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)) <= GLIBC
    needs = output("readelf", "--wide", "--version-info", tree / program).partition("Version needs")[2]
    versions = [name.partition("_") for name in re.findall(r"Name: (\S+)", needs)]
    assert {library for library, _, _ in versions} == {"GLIBC"}
    assert max(tuple(map(int, number.split("."))) for _, _, number in versions) <= (2, 28)


@pytest.mark.parametrize("program", PROGRAMS)
def test_it_holds_no_path_of_the_build_machine(tree, program):
    assert not re.search("RPATH|RUNPATH", output("readelf", "--dynamic", tree / program))
    content = (tree / program).read_bytes()
    assert [path for path in (ROOT / "build-release", TOOLCHAIN) if bytes(path) in content] == []


def test_the_binary_is_hardened(tree):
    headers = output("readelf", "--wide", "--dynamic", "--segments", tree / "bin/gpumeter")
    assert re.search(r"Flags: NOW PIE", headers) and "GNU_RELRO" in headers and re.search(r"GNU_STACK.* RW ", headers)


@pytest.mark.parametrize("kind", ["deb", "rpm", "tar.gz"])
def test_a_package_is_under_12_mb(kind):
    assert package(kind).stat().st_size < 12e6


def test_the_deb_knows_its_installed_size(tree):
    size = sum(path.lstat().st_size for path in tree.rglob("*"))
    assert int(output("dpkg-deb", "--field", package("deb"), "Installed-Size")) * 1024 == pytest.approx(size, rel=0.05)


def test_they_depend_on_no_driver_and_do_not_pose_as_one():
    fields = output("dpkg-deb", "--field", package("deb"), "Depends", "Pre-Depends", "Recommends", "Provides")
    assert fields == "Depends: libc6 (>= 2.28)\n"
    assert {need for need in rpm("--requires") if not need.startswith("rpmlib(")} == {"/bin/sh", "glibc >= 2.28"}
    assert {re.match(r"\w+", name)[0] for name in rpm("--provides")} == {"gpumeter"}


def test_all_three_hold_the_same_files_and_none_of_another_package(tree):
    files = {str(path.relative_to(tree)) for path in tree.rglob("*") if not path.is_dir()}
    folders = {str(path.relative_to(tree)) for path in tree.rglob("*")} - files
    with tarfile.open(package("tar.gz")) as archive:
        assert {entry.name.partition("/")[2] for entry in archive if not entry.isdir()} == files
    # rpm owns folders too.
    owned = {name.removeprefix("/usr/") for name in rpm("--list")}
    assert owned - folders == files
    assert [name for name in owned if "gpumeter" not in name] == []


def test_they_carry_the_unit_the_counters_and_the_licences(tree):
    for source, folder in [("deploy/systemd/*", "lib/systemd/system"), ("counters/*", "share/gpumeter/counters")]:
        expected = {path.name: path.read_bytes() for path in ROOT.glob(source)}
        assert {path.name: path.read_bytes() for path in (tree / folder).iterdir()} == expected
    assert (tree / "share/doc/gpumeter/LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()
    notices = {path.name: output("zcat", "-f", path) for path in (tree / "share/doc/gpumeter/third-party").iterdir()}
    for library in "boost cli11 crypt deflate fmt gcc ncurses nghttp2 protozero re2 ssl uplot yaml".split():
        assert any(library in name and "copyright" in text.lower() for name, text in notices.items()), library
    assert {"Apache-2.0", "LGPL-2.1"} <= notices.keys()
