"""The report.png that hpp-plot writes unasked. A checksum of its pixels tells it from a user's."""

import os
import zlib
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from hpp.results import ResultError

DPI = 110
KEY = "hpp-plot crc32"


def checksum(image: Image.Image) -> str:
    return f"{zlib.crc32(image.tobytes()):08x}"


def sign(path: Path) -> None:
    notes = PngInfo()
    with Image.open(path) as image:
        notes.add_text(KEY, checksum(image))
        image.save(path, pnginfo=notes, dpi=(DPI, DPI))


def is_own(path: Path) -> bool:
    try:
        with Image.open(path, formats=["PNG"]) as image:
            if KEY in image.info:
                return bool(image.info[KEY] == checksum(image))
            # Those of hpp 0.1.0 have no checksum, but an unusual resolution.
            drawn = str(image.info.get("Software")).startswith("Matplotlib")
            return drawn and round(image.info.get("dpi", (0, 0))[0]) == DPI
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return False


def require_replaceable(path: Path) -> None:
    if os.path.lexists(path) and (path.is_symlink() or not path.is_file() or not is_own(path)):
        raise ResultError(
            f"{path} is a file that hpp-plot did not write, or that has changed since; move it away, or name "
            "the output with -o"
        )
