import shutil
import subprocess

import numpy as np
import pytest
from simulated import SHARED, results_of
from support import write

from regexp.analysis.statistics import estimate_on_sample
from regexp.errors import UsageError
from regexp.report.formats import as_latex
from regexp.report.outline import outline_of
from regexp.report.reference import load_reference
from regexp.report.tables import summary
from regexp.store.reference import shipped_folder

ERRORS = np.array([[0.1, 0.3, 0.8, 0.4], [0.2, 0.3, 0.9, 0.6], [0.2, 0.5, 0.9, 0.5]])
TABLE = {
    "rows": [["dataset", "lam"], "model"],
    "columns": {"A": {"arm": "a"}, "B": {"arm": "b"}},
    "metrics": ["test_error"],
    "source": "A paper",
    "reading": "second_hand",
    "recipe": "theirs is larger",
    "published": [
        {"row": ["d", 0, "large"], "values": [45.0, 4.2]},
        {"row": ["other", 0, "large"], "values": [47.5, 4.2]},
    ],
}


def test_published_numbers_have_rows_of_their_own_and_are_compared_with_ours():
    arms = {"a": {"test_error": ERRORS}, "b": {"test_error": np.full((3, 4), 0.3)}}
    results = results_of(arms | {("a", 2): {"test_error": [None]}}, SHARED)
    results.runs["model"] = "small"
    outline = outline_of({"labels": {"lam=0": "", "lam=2": "strong"}, "tables": {"t": TABLE}})
    table, reach = outline.tables["t"], 100 * estimate_on_sample(ERRORS).half_width
    built = table.build(results, outline.labeler)
    assert [list(built.columns), *built.to_numpy().tolist()] == [
        ["data set", "model", "A", "B"],
        ["d", "small (ours)", f"47.5 ± {reach:.1f}", "30.0 ± 0.0"],
        ["d, strong", "small (ours)", "diverged", ""],
        ["d", "large (A paper)", "45.0", "4.2"],
        ["other", "large (A paper)", "47.5", "4.2"],
    ]
    assert table.caption(results, outline.labeler).endswith(
        "The published rows are from A paper; read second-hand. Our d, small against the published "
        "large: A close; B far apart. How the recipes differ: theirs is larger."
    )
    terminal = summary(results, results.groups(), outline.labeler)
    assert terminal["test error (%)"][0] == built["A"][0]


def test_a_published_row_of_the_wrong_length_is_refused():
    with pytest.raises(UsageError, match="needs 3 keys"):
        outline_of({"tables": {"t": TABLE | {"published": [{"row": ["d"], "values": [1, 2]}]}}})


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_mixup_table_is_as_narrow_as_the_slides_and_fits_a_page():
    results = load_reference(shipped_folder() / "mixup_cifar-quick")
    outline = outline_of(results.manifest.report)
    table = outline.tables["mixup"]
    built = table.build(results, outline.labeler)
    assert list(built.columns) == ["data set", "model", "ERM", "mixup"]
    assert "not run" not in built.to_numpy()
    body = as_latex(built, "")
    write("t.tex", rf"\documentclass{{article}}\begin{{document}}\noindent{body}\end{{document}}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], capture_output=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stdout
    assert b"Overfull" not in done.stdout


def test_the_full_size_mixup_row_has_no_interval_and_says_how_its_net_differs():
    results = load_reference(shipped_folder() / "mixup_cifar-gpu")
    outline = outline_of(results.manifest.report)
    caption = outline.tables["mixup"].caption(results, outline.labeler)
    assert "±" not in caption
    assert "warms up for one epoch" in caption
    assert [finding.verdict for finding in outline.findings(results)] == ["inconclusive"]
