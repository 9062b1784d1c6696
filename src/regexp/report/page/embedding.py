"""Puts files inside the page, so that it needs no other file."""

import base64
import gzip
import io
import re
from typing import Any

from regexp.report.style import INK

FORMULA_POINTS = 15


def compressed(content: bytes) -> str:
    """Returns gzip as Base64 text, which the page's script unpacks."""
    return base64.b64encode(gzip.compress(content, 6, mtime=0)).decode()


def smaller_svg(svg: str) -> bytes:
    """Rounds coordinates to a hundredth of a point, and drops the spaces that only indent."""
    paths = re.compile(r'(?<= d=")[^"]*|(?<= [xy]=")[^"]*')
    svg = paths.sub(lambda m: " ".join(re.sub(r"(\.\d\d)\d+", r"\1", m[0]).split()), svg)
    return re.sub(r">\s+<", "><", svg).encode()


def formula(text: str) -> dict[str, Any]:
    """Typesets a formula that stands between dollar signs. Any other stays text."""
    if not re.fullmatch(r"\$[^$]+\$", text):
        return {"text": text}
    import matplotlib.style
    from matplotlib.font_manager import FontProperties
    from matplotlib.mathtext import math_to_image

    settings = {"savefig.transparent": True, "svg.hashsalt": "regexp"}
    with matplotlib.style.context(["default", settings]):
        font = FontProperties(size=FORMULA_POINTS, math_fontfamily="stix")
        try:
            math_to_image(text, file := io.BytesIO(), font, format="svg", color=INK)
        except ValueError:
            return {"text": text}
    # The metadata holds the date, which would make each page differ from the last.
    svg = smaller_svg(re.sub("(?s)<metadata>.*</metadata>", "", file.getvalue().decode()))
    return {
        "text": text[1:-1],
        "image": f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}",
    }
