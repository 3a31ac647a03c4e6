"""python3 -m tools.manual BINARY PREFIX writes them under PREFIX/share."""

import argparse
import gzip
from pathlib import Path

from tools.manual import completions, man
from tools.manual.usage import read_program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("prefix", type=Path)
    arguments = parser.parse_args()
    program = read_program(arguments.binary.resolve())
    zsh = completions.zsh(program).encode()
    files = {
        "man/man1/gpumeter.1.gz": gzip.compress(man.page(program).encode(), mtime=0),
        "bash-completion/completions/gpumeter": completions.bash(program).encode(),
        "fish/vendor_completions.d/gpumeter.fish": completions.fish(program).encode(),
        # Under /usr, Debian's zsh reads only the second, and others only the first.
        "zsh/site-functions/_gpumeter": zsh,
        "zsh/vendor-completions/_gpumeter": zsh,
    }
    for name, content in files.items():
        path = arguments.prefix / "share" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


main()
