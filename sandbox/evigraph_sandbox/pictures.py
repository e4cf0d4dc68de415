"""Reads the pictures that a cell saved. Only their pixels are taken, never the cell's own bytes."""

import io
from collections.abc import Container
from pathlib import Path

from evigraph_sandbox.cell_result import UnreadableError
from evigraph_sandbox.redaction import Redaction
from evigraph_sandbox.scratch import Scratch, read_within

LARGEST_FILE = 20 * 2**20
MOST_PIXELS = 25_000_000
LONGEST_SIDE = 800
"""Pixels. A larger picture is scaled down."""


def read_picture(
    name: str, out: Path, scratch: Scratch, saved: Container[Path], redaction: Redaction
) -> bytes:
    """`saved` tells what the cell made in its working folder from what it was given."""
    path = scratch.folder / name if scratch.folder / name in saved else out / name
    if (data := read_within(path, scratch.root, out, most=LARGEST_FILE + 1)) is None:
        raise UnreadableError(
            f"the cell saved no {name}, which `pictures` declares; save it in the working folder "
            "or in {out}, as a file and not as a link to one elsewhere"
        )
    if len(data) > LARGEST_FILE:
        raise UnreadableError(f"the picture {name} is larger than {LARGEST_FILE // 2**20} MiB")
    if not all(secret.is_ordinary for secret in redaction.found_in(data)):
        raise UnreadableError(f"the picture {name} holds a secret; save it without")
    return _encoded_anew(name, data)


def _encoded_anew(name: str, data: bytes) -> bytes:
    from PIL import Image, ImageOps

    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG")) as given:
            if given.width * given.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            format, mode = ("PNG", "RGBA") if given.format == "PNG" else ("JPEG", "RGB")
            image = ImageOps.exif_transpose(given) or given
            if image.mode.startswith("I"):
                # Pillow would clip 16 bits of grey to white.
                image = image.point(lambda grey: grey * (1 / 256))
            image = image.convert(mode)
    except Image.DecompressionBombError:
        raise UnreadableError(f"the picture {name} has over {MOST_PIXELS:,} pixels") from None
    except Exception:  # noqa: BLE001  Pillow's readers raise errors of many kinds.
        raise UnreadableError(f"the picture {name} is no readable PNG or JPEG image") from None
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image.info.clear()
    image.save(encoded := io.BytesIO(), format, quality=90)
    return encoded.getvalue()
