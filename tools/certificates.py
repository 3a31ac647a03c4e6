"""Throwaway certificates, for the tests and the benchmark."""

from __future__ import annotations

import subprocess
from pathlib import Path


def openssl(folder: Path, arguments: str) -> None:
    subprocess.run(["openssl", *arguments.split()], cwd=folder, check=True, capture_output=True)


def make_certificate(
    folder: Path,
    name: str,
    names: str | None = "IP:127.0.0.1",
    issuer: str = "",
    usage: str = "",
    key: str = "ec -pkeyopt ec_paramgen_curve:P-256",
) -> tuple[Path, Path]:
    """Returns its file and its key's. `issuer` is the name of one that was made in the same folder."""
    command = f"req -x509 -newkey {key} -nodes -subj /CN={name} -out {name}.crt -keyout {name}.key"
    command += f" -CA {issuer}.crt -CAkey {issuer}.key" if issuer else ""
    command += f" -addext subjectAltName={names}" if names else ""
    command += f" -addext extendedKeyUsage={usage}" if usage else ""
    openssl(folder, command)
    return folder / f"{name}.crt", folder / f"{name}.key"
