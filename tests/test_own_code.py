import numpy as np
import pytest
import torch
from support import write

import regexp
from regexp.errors import UsageError

SHORT = ["trainer.epochs=3", "probe=[]"]
PENALTY = """
    from regexp.regularizers.penalty import Penalty

    class Mine(Penalty):
        def size(self, w):
            from powers import POWER

            return (w**POWER).sum((1, 2))
    """
MODULE = """
    from torch import nn

    class Net(nn.Module):
        def __init__(self, input_shape, outputs, width=4):
            super().__init__()
            self.body = nn.Sequential(nn.Conv2d(1, width, 7, 7), nn.Tanh(), nn.Dropout(0.3))
            self.head = nn.Linear(16 * width, outputs)

        def forward(self, x):
            return self.head(self.body(x).view(len(x), -1))
    """


def test_editing_a_file_or_what_it_imports_retrains_only_what_depends_on_it():
    def train():
        words = ["regularizer=mine,l2", "name=own", *SHORT]
        return regexp.train(*words, config_dir="conf").results[["id", "objective"]].to_numpy()

    write("conf/regularizer/mine.yaml", "_target_: mine.Mine\nlam: 0.1")
    write("conf/regularizer/mine.py", PENALTY)
    write("conf/powers.py", "POWER = 4")
    first = train()
    write("conf/powers.py", "POWER = 6")
    second = train()
    write("conf/regularizer/mine.py", PENALTY.replace("return", "return 2 *"))
    third = train()
    for before, after in ((first, second), (second, third)):
        assert (before[0] != after[0]).all()
        assert (before[1] == after[1]).all()


def test_a_users_module_takes_regularizers_and_repeats_exactly():
    write("conf/model/net.yaml", "_target_: net.Net")
    write("conf/model/net.py", MODULE)
    words = ["dataset=mnist", "dataset.stand_in=true", "model=net", "model.width=3", *SHORT]
    words += ["regularizer=[dropout,l1]", "regularizer.dropout.rate=0,0.3"]
    before = torch.get_rng_state()
    first, second = (
        regexp.train(*words, f"runs_dir={name}", config_dir="conf").results for name in "ab"
    )
    assert first["train_loss"].tolist() == second["train_loss"].tolist()
    assert first["train_loss"].nunique() == 2
    assert torch.equal(torch.get_rng_state(), before), (
        "a notebook's own random numbers are left alone"
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("class Net(:", "SyntaxError"),
        ("class Net: pass", "subclass of"),
        (MODULE.replace("16 * width", "5"), "fail on examples of shape"),
        (MODULE.replace("width, outputs)", "width, 3)"), "gives 3 outputs"),
        (MODULE.replace("input_shape, outputs, ", ""), "input_shape"),
        (MODULE.replace("self.body(x)", "self.bdoy(x)"), "bdoy"),
        (MODULE.replace("nn.Tanh(), ", ""), "has none"),
        (MODULE.replace("return self.head", "self.head"), "returns a NoneType"),
    ],
)
def test_a_slip_in_a_users_module_is_explained_before_training(source, message):
    write("conf/model/net.yaml", "_target_: net.Net")
    write("conf/net.py", source)
    with pytest.raises(UsageError, match=message):
        regexp.train(
            "dataset=mnist", "budget=smoke", "model=net", "regularizer=dropout", config_dir="conf"
        )


def test_a_run_can_start_from_an_earlier_runs_weights():
    first = regexp.train("optimizer.lr=0.05", *SHORT).results.iloc[0]
    second = regexp.train(
        "optimizer.lr=0", "seed=1", f"trainer.init_from='{first['id']}'", *SHORT
    ).results.iloc[0]
    assert second["test_loss"] == first["test_loss"]


def test_a_penalty_that_sums_over_the_members_is_refused():
    write("conf/regularizer/mine.yaml", "_target_: mine.Mine\nlam: 0.1")
    write("conf/regularizer/mine.py", PENALTY.replace(".sum((1, 2))", ".sum()"))
    write("conf/powers.py", "POWER = 2")
    with pytest.raises(UsageError, match="mixes runs"):
        regexp.train("regularizer=mine", *SHORT, config_dir="conf")


def test_weights_are_not_put_into_a_model_whose_code_has_changed():
    write("conf/model/net.yaml", "_target_: net.Net")
    write("conf/model/net.py", MODULE)
    words = ["model=net", "dataset=mnist", "budget=smoke", "seed=0", "report.figures={}"]
    [run] = regexp.train(*words, config_dir="conf").results["id"]
    model, images = regexp.load_model(run, config_dir="conf"), np.zeros((2, 28, 28), np.uint8)
    assert model.predict(images).dtype == int
    assert model.uncertainty(images).shape == (2,)
    write("conf/model/net.py", MODULE.replace("Tanh", "ReLU"))
    with pytest.raises(UsageError, match="has changed"):
        regexp.load_model(run, config_dir="conf")


def test_rows_that_make_no_sense_get_no_prediction():
    model = regexp.load_model(*regexp.train(*SHORT).results["id"])
    for rows, message in (([[np.nan, 1]], "NaN"), ([0.5, 1], "each of shape")):
        with pytest.raises(UsageError, match=message):
            model.predict(rows)


@pytest.mark.slow
def test_compare_tunes_dropout_in_a_net_that_calls_relu_as_a_function():
    write("conf/model/plain.yaml", "_target_: zoo.Plain")
    np.savez("a.npz", x=np.random.default_rng(0).normal(size=(60, 4)), y=np.arange(60) % 2)
    words = ["dataset=npz", "dataset.path=a.npz", "model=plain", "methods=[dropout]"]
    found = regexp.compare(*words, "budget=smoke", config_dir="conf")
    assert found.results.query("arm == 'dropout'")["status"].unique().tolist() == ["done"]
