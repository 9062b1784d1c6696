"""The shipped CIFAR figures draw each arm as it is meant to be read."""

from matplotlib.figure import Figure

from regexp.report.outline import outline_of
from regexp.report.reference import load_reference
from regexp.store.reference import shipped_folder


def legends(reference, figure):
    """Returns the labels of the lines in each panel."""
    results = load_reference(shipped_folder() / reference)
    outline, found = outline_of(results.manifest.report), []
    for block in outline.figures[figure].panels:
        for panel, _, part in block.copies(results, outline.labeler):
            panel.draw(axes := Figure().add_subplot(), part, outline.labeler)
            found.append(axes.get_legend_handles_labels()[1])
    return found


def test_the_dropout_curves_give_each_arms_rate():
    arms = ["dropout, rate = 0.2", "fast dropout, rate = 0.4", "analytic dropout (AP2), rate = 0.7"]
    assert legends("dropout_cifar-quick", "dropout") == 3 * [["no dropout", *arms]]


def test_the_full_size_ap2_arm_is_not_drawn_since_it_was_tested_by_weight_scaling():
    assert legends("dropout_cifar-gpu", "dropout") == 3 * [["no dropout", "dropout"]]
