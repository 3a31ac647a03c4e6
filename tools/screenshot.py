"""Makes docs/images/top.png from `gpumeter top --demo`. It needs tmux, python3-pil and fonts-dejavu-core.

PYTHONPATH=tests/e2e /usr/bin/python3 -m tools.screenshot
"""

from __future__ import annotations

import re
import tempfile
import time
import unicodedata
from pathlib import Path
from typing import Iterator, NamedTuple

from PIL import Image, ImageDraw, ImageFont
from tmux import Terminal

from tools.harness import BINARY, ROOT

Colour = tuple[int, int, int]

SIZE = (132, 36)
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 19, 12
BACKGROUND: Colour = (22, 24, 29)
COLOURS = {39: (216, 220, 228), 31: (240, 100, 100), 32: (120, 196, 120), 33: (229, 192, 100), 36: (86, 182, 204)}
EIGHTHS = "▁▂▃▄▅▆▇█"


class Pen(NamedTuple):
    colour: int = 39
    bold: bool = False
    faint: bool = False
    reverse: bool = False

    def after(self, code: int) -> Pen:
        if code == 0:
            return Pen()
        colour = code if code in COLOURS else self.colour
        return Pen(colour, self.bold or code == 1, self.faint or code == 2, self.reverse or code == 7)

    def ink(self) -> tuple[int, ...]:
        colour = COLOURS[self.colour]
        return tuple((one + other) // 2 for one, other in zip(colour, BACKGROUND)) if self.faint else colour


def cells(capture: str) -> Iterator[tuple[int, int, str, Pen]]:
    """The column, row, character and pen of each cell in the output of `tmux capture-pane -e`."""
    pen = Pen()
    for row, line in enumerate(capture.splitlines()):
        column = 0
        for codes, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            for code in [] if character else codes.split(";"):
                pen = pen.after(int(code or 0))
            if character:
                yield column, row, character, pen
                column += 2 if unicodedata.east_asian_width(character) in "WF" else 1


def render(capture: str, size: tuple[int, int], path: Path) -> None:
    fonts = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", 15) for weight in ["", "-Bold"]]
    image = Image.new("RGB", (size[0] * CELL_WIDTH + 2 * MARGIN, size[1] * CELL_HEIGHT + 2 * MARGIN), BACKGROUND)
    draw = ImageDraw.Draw(image)
    for column, row, character, pen in cells(capture):
        left, top = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
        right, bottom = left + CELL_WIDTH - 1, top + CELL_HEIGHT - 1
        if pen.reverse:
            draw.rectangle((left, top, right, bottom), pen.ink())
        # Terminals draw blocks themselves, so that they meet.
        if character in EIGHTHS:
            height = round((EIGHTHS.index(character) + 1) * CELL_HEIGHT / 8)
            draw.rectangle((left, bottom + 1 - height, right, bottom), pen.ink())
        else:
            draw.text((left, top), character, BACKGROUND if pen.reverse else pen.ink(), fonts[pen.bold])
    path.parent.mkdir(exist_ok=True)
    image.quantize(128, dither=Image.Dither.NONE).save(path, optimize=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(Path(folder), SIZE)
        try:
            terminal.start("exec", BINARY, "top", "--demo", f"--path.runtime={folder}")
            terminal.shows("finetune")
            terminal.press(*["Down"] * 5)
            time.sleep(65)  # for the graphs to fill
            render(terminal.text("-e", "-N"), SIZE, ROOT / "docs/images/top.png")
        finally:
            terminal.close()


if __name__ == "__main__":
    main()
