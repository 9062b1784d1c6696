"""Any text as LaTeX that plain pdflatex compiles, with no package."""

import re
import unicodedata
from itertools import groupby

from anyascii import anyascii
from pylatexenc.latexencode import unicode_to_latex

ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    **{character: f"${character}$" for character in "<>|"},
    **{"[": "{[}", "]": "{]}", "*": "{*}"},  # After \\ these would be read as its options.
    "`": "{}`",  # After ! or ? it would form a ligature.
    **{"¹": "$^1$", "²": "$^2$", "³": "$^3$"},  # These then match the other superscripts.
}
# pylatexenc knows many more characters, but their macros need packages or other fonts.
NEEDS_NO_PACKAGE = re.compile(
    "(?![«»ÐÞðþĄąĐđĘęĮįŉŊŋŲų])"
    "[ -~¡-žΑ-ΡΣ-ωϑϕϵ–—‖‘’“”†‡•…‰′″⁰⁴-⁾₀-₎€℃ℓ№™←-↕↦⇐-⇕∀∂∃∆∇∈∉∏∑−∓∗∘√∝∞∥∧∨∩∪∫∼≃≅≈≠≡≤≥≪≫⊂⊃⊆⊇⊕⊗⊙⊥⋅⟨⟩]"
)


def latex_text(cell: object) -> str:
    """Writes a value as one line of text."""
    text = unicodedata.normalize("NFC", " ".join(str(cell).split()))
    text = "".join(each for each in text if not unicodedata.category(each).startswith("C"))
    parts = groupby(text, lambda character: bool(NEEDS_NO_PACKAGE.match(character)))
    return "".join((_escaped if is_plain else _foreign)("".join(part)) for is_plain, part in parts)


def _escaped(text: str) -> str:
    written = "".join(
        ESCAPES.get(each) or (each if each.isascii() else unicode_to_latex(each)) for each in text
    )
    return re.sub("-(?=-)", "-{}", written)  # Two hyphens would become a dash.


def _foreign(text: str) -> str:
    """Keeps the text for XeLaTeX and LuaLaTeX, and transliterates it for pdflatex."""
    return rf"\ifdefined\Umathcode{{}}{text}\else{{}}{_escaped(anyascii(text))}\fi{{}}"
