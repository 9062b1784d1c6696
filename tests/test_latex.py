import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from regexp.report.formats import as_latex
from regexp.report.latex import latex_text


def test_symbols_become_macros_and_other_scripts_are_transliterated():
    assert latex_text("β ≥ 0.5") == r"\ensuremath{\beta} \ensuremath{\geq} 0.5"
    assert latex_text("a--b\0") == "a-{}-b"
    assert r"Жук\else{}Zhuk\fi" in latex_text("Жук")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_every_character_compiles_with_plain_pdflatex():
    codes = [*range(0x3100), *range(0x4E00, 0x4E20), *range(0xFB00, 0xFB08), 0xFEFF, 0x1F600]
    lines = ["".join(map(chr, codes[start : start + 64])) for start in range(0, len(codes), 64)]
    table = as_latex(pd.DataFrame({"β ≥ 0.5": lines}), "".join(lines[:8]))
    # The last setting makes a character that the font lacks an error.
    start = r"\documentclass{article}\begin{document}\tracinglostchars=3"
    Path("t.tex").write_text(f"{start}\n{table}\\end{{document}}", "utf-8")
    command = ["pdflatex", "-draftmode", "-halt-on-error", "t.tex"]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-1500:]
