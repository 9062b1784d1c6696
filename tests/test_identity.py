"""What changes a run's id or an experiment's name, and what does not."""

from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from support import plan, specs, write

from regexp.planning import code
from regexp.planning.files_read import have_changed
from regexp.planning.syntax import syntax_hash

SOURCE = '''
def size(w):
    """Returns the size."""
    if w is None:
        raise ValueError("No weights.")
    return w.sum(1) * 2  # twice
'''
MODEL = """
    import numpy as np
    import safetensors.torch
    import torch
    from functools import cache

    {top}

    class Net(torch.nn.Linear):
        def __init__(self, input_shape, outputs, start=""):
            super().__init__(2, outputs)
            {constructor}

        def forward(self, x):
            return super().forward(x) * {factor}
    """
READERS = {
    "a setting": {"constructor": "self.load_state_dict(torch.load(start))"},
    "a constant path": {"constructor": "self.bias.data += torch.load('w.pt')['bias']"},
    "safetensors": {
        "constructor": "self.load_state_dict(safetensors.torch.load_file('w.safe' + 'tensors'))"
    },
    "on import": {"top": "FACTOR = float(np.load('w.npy'))", "factor": "FACTOR"},
    "in forward, once": {"top": "load = cache(np.load)", "factor": "float(load('w.npy'))"},
}


@pytest.mark.parametrize(
    ("old", "new", "is_the_same"),
    [
        ("# twice", "# two times", True),
        ("Returns the size.", "Sums.", True),
        ("No weights.", "Give weights.", True),
        ("w.sum(1) * 2", "(w.sum( 1 )\n        * 2)", True),
        ("* 2", "* 2.0", False),
        ("sum(1)", "sum(0)", False),
        ("is None", "is not None", False),
        ("ValueError", "KeyError", False),
    ],
)
def test_only_code_that_decides_the_result_is_hashed(old, new, is_the_same):
    assert (syntax_hash(SOURCE.replace(old, new)) == syntax_hash(SOURCE)) == is_the_same


def test_an_id_covers_the_step_and_the_runs_methods_but_no_machinery(monkeypatch):
    hashed = []
    monkeypatch.setattr(code, "digest", hashed.append)
    monkeypatch.setattr(code, "_code_hash", code._code_hash.__wrapped__)
    code.code_hash(specs("dataset=mnist regularizer=l1")[0])
    names = {name.removeprefix("regexp.") for name in hashed[0]}
    assert {"training.step", "training.loop", "regularizers.l1", "optimizers.adam"} <= names
    assert not {"regularizers.dropout", "datasets.mnist", "datasets.splitting"} & names
    assert not {"backends", "execution", "planning", "store"} & {n.split(".")[0] for n in names}


def save(value):
    state = {"weight": torch.full((2, 2), value), "bias": torch.full((2,), value)}
    torch.save(state, "w.pt"), save_file(state, "w.safetensors"), np.save("w.npy", value)


@pytest.mark.parametrize("reader", READERS)
def test_a_file_that_a_component_reads_is_part_of_the_id(reader):
    write("conf/model/net.yaml", "_target_: net.Net\n" + "start: w.pt" * (reader == "a setting"))
    write(
        "conf/net.py", MODEL.format(**{"top": "", "constructor": "", "factor": 1} | READERS[reader])
    )
    runs = []
    for value in (1.0, 2.0, 1.0):
        save(value)
        runs.append(plan("model=net probe=[] regularizer=none,l2", "conf").runs)
    first, second, third = ([run.id for run in each] for each in runs)
    assert first == third
    assert not set(first) & set(second)
    assert not have_changed(runs[2][0].files)
    assert have_changed(runs[1][0].files) or reader == "safetensors"


def test_a_file_that_a_component_writes_and_a_comment_change_no_id():
    write("conf/model/net.yaml", "_target_: net.Net\nstart: log.txt")
    ids = []
    for comment in ("# one", "# two"):
        logs = "with open(start, 'a') as log: log.write('built')"
        write("conf/net.py", MODEL.format(top=comment, constructor=logs, factor=1))
        ids.append(plan("model=net probe=[]", "conf").runs[0].id)
    assert ids[0] == ids[1]
    assert Path("log.txt").is_file()


def test_the_default_name_differs_when_the_data_does():
    names = []
    for rows in (20, 30, 20):
        np.savez("d.npz", x=np.arange(rows), y=np.arange(rows) % 2)
        names.append(plan("dataset=npz dataset.path=d.npz").manifest.name)
    assert names[0] == names[2] != names[1]
