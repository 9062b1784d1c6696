import contextlib
import math
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf
from support import COMPOSER, options, specs, sweeps, write

from regexp.config.composer import Composer
from regexp.config.expansion import Expansion
from regexp.config.request import read_requests
from regexp.config.specs import spec_of
from regexp.errors import UsageError
from regexp.planning.plan import make_plan

SMOKE = "+exp=dropout_cifar budget=smoke"


def plan(line, composer=COMPOSER):
    return make_plan(read_requests(composer, shlex.split(line))[0])


def ids(line):
    return [run.id for run in plan(line).runs]


@settings(max_examples=15)
@given(
    model=st.sampled_from(["mlp", "linear", "convnet"]),
    optimizer=st.sampled_from(["sgd", "adamw"]),
    regularizers=st.lists(st.sampled_from(options("regularizer")), unique=True, max_size=2),
    values=st.fixed_dictionaries(
        {},
        optional={
            "optimizer.lr": st.floats(1e-6, 10).map(lambda value: f"{value:.6g}"),
            "trainer.epochs": st.integers(1, 99),
            "trainer.batch_size": st.just("null"),
            "trainer.milestones": st.just("[0.1,0.2]"),
            "dataset.seed": st.just("${seed}"),
            "seed": st.integers(0, 9),
        },
    ),
)
def test_patching_gives_what_hydra_composes(model, optimizer, regularizers, values):
    words = [f"model={model}", f"optimizer={optimizer}", f"regularizer=[{','.join(regularizers)}]"]
    words += [f"{key}={value}" for key, value in values.items()]
    composed = OmegaConf.masked_copy(whole := COMPOSER.load(words), list(set(whole) - {"hydra"}))
    config = {"regularizer": {}, "augmentation": {}} | OmegaConf.to_container(
        composed, resolve=True
    )
    assert specs(" ".join(words)) == [spec_of(config)]


def test_an_override_of_a_swept_key_replaces_its_axis():
    found = specs("+exp=weight_decay_2d regularizer.l2.lam=0.5,0.25 seed=7")
    assert [(spec["regularizer"]["l2"]["lam"], spec["seed"]) for spec in found] == [
        (0.5, 7),
        (0.25, 7),
    ]


def test_an_override_of_an_arms_key_reaches_only_the_arms_that_have_it():
    found = specs(f"{SMOKE} seed=0 arms=[none,dropout] regularizer.dropout.rate=0.1,0.3")
    assert [spec["regularizer"].get("dropout", {}).get("rate") for spec in found] == [
        None,
        0.1,
        0.3,
    ]


@pytest.mark.parametrize(
    ("words", "chosen"),
    [
        ("regularizer=l1", ["l1"]),
        ("+regularizer=l1", ["l1", "l2"]),
        ("regularizer=l1 +regularizer=dropout +regularizer=lp", ["dropout", "l1", "lp"]),
        ("~regularizer.l2", []),
        ("regularizer=[]", []),
        ("regularizer=none", []),
    ],
)
def test_options_can_be_replaced_added_and_removed(words, chosen):
    assert (
        list(specs(f"+exp=weight_decay_2d seed=0 optimizer=adam {words}")[0]["regularizer"])
        == chosen
    )


def test_another_option_keeps_the_recipes_settings_that_it_has_and_drops_the_rest():
    spec = specs("+exp=mixup_cifar dataset=cifar100 model=preact_resnet18")[0]
    assert spec["dataset"]["train_size"] == 1000
    assert "channels" not in spec["model"]


def test_the_paper_budget_of_mixup_is_the_papers_recipe():
    found = specs("+exp=mixup_cifar budget=paper")
    assert len(found) == 12 * 3
    for spec in found:
        is_wide = spec["model"].get("widths") == [160, 320, 640]
        assert [200 * m for m in spec["trainer"]["milestones"]] == (
            [60, 120, 180] if is_wide else [100, 150]
        )
        assert (spec["dataset"]["train_size"], spec["dataset"]["val_size"]) == (None, 0)
        assert (spec["trainer"]["warm_up"], spec["optimizer"]["nesterov"]) == (0, False)
        assert (spec["regularizer"]["l2"]["lam"], spec["regularizer"]["l2"]["biases"]) == (
            1e-4,
            True,
        )


@pytest.mark.slow
@pytest.mark.parametrize("experiment", sweeps())
def test_every_experiment_has_a_larger_paper_budget(experiment):
    def sizes(budget):
        """The seeds, and the most examples, passes and hidden units, of any arm and value."""
        runs = specs(f"+exp={experiment} budget={budget}")
        examples = max(spec["dataset"]["train_size"] or math.inf for spec in runs)
        passes = max(spec["trainer"]["epochs"] or spec["trainer"]["steps"] for spec in runs)
        units = max(sum(spec["model"].get("hidden", [0])) for spec in runs)
        return np.array([len({spec["seed"] for spec in runs}), examples, passes, units])

    quick, paper = sizes("quick"), sizes("paper")
    # With all of the data, a full-size run can afford fewer seeds and epochs.
    assert (paper > quick).any()
    assert (paper >= quick).all() or paper[1] > quick[1]


def test_the_gpu_budget_starts_from_the_paper_budget():
    [paper, *_], [gpu, *_] = (
        specs(f"+exp=mixup_cifar budget={budget} model=wide_resnet") for budget in ("paper", "gpu")
    )
    assert gpu == paper | {"trainer": paper["trainer"] | {"evaluations": 10}}


def test_replacing_an_experiments_methods_is_pointed_out(cli):
    line = "train +exp=fast_cifar budget=smoke dry_run=true"
    assert "replaces label_smoothing" in cli(f"{line} regularizer=dropout")
    assert "replaces" not in cli(f"{line} +regularizer=dropout augmentation=[]")


def test_logspace():
    found = specs("regularizer=l2 regularizer.l2.lam=logspace(1e-6,1e-2,3)")
    assert [spec["regularizer"]["l2"]["lam"] for spec in found] == [1e-6, 1e-4, 1e-2]


def test_an_id_follows_the_content_and_not_the_place():
    base = ids("optimizer.lr=1")
    assert ids("optimizer.lr=1.0 trainer.device=cpu trainer.stack_size=3 runs_dir=x name=y") == base
    for change in ("optimizer.lr=2", "optimizer.lr=1 seed=1", "optimizer.lr=1 dataset.seed=1"):
        assert ids(change) != base


def test_only_overrides_that_change_the_runs_change_the_name():
    assert plan(f"{SMOKE} trainer.device=cpu seed=0,1").manifest.name == "dropout_cifar-smoke"
    assert re.fullmatch("dropout_cifar-smoke-[0-9a-f]{6}", plan(f"{SMOKE} seed=5").manifest.name)


def test_thirty_overrides_give_a_short_legal_name():
    write("odd: folder/a b.csv", "x,y\n" + "".join(f"{i % 7},{i % 2}\n" for i in range(30)))
    words = "dataset=table 'dataset.path=odd: folder/a b.csv' dataset.target=y"
    many = " ".join(f"optimizer.lr=0.{index}" for index in range(1, 28))
    assert re.fullmatch(r"[a-z0-9-]{1,30}", plan(f"{words} {many}").manifest.name)


def test_seeds_go_outermost_and_numbers_share_a_stack():
    stacks = plan(f"{SMOKE} arms=[none,dropout,analytic]").stacks
    assert [stack.runs[0].spec["seed"] for stack in stacks] == [0, 0, 0, 1, 1, 1]
    assert len(plan("regularizer=l2 regularizer.l2.lam=0,1 optimizer.lr=1,2 seed=0,1").stacks) == 1


def test_stacks_are_sized_to_memory():
    line = "dataset=mnist budget=smoke seed=range(12) trainer.memory_gb=0.03"
    assert (
        1 < max(len(stack.runs) for stack in plan(line).stacks) <= 0.03 * 2**30 / (4 * 8 * 203_530)
    )


def test_a_runs_command_trains_that_run():
    run = plan(
        f"{SMOKE} optimizer=sgd,adam regularizer.dropout.rate=0.1,0.3 trainer.epochs=1"
    ).runs[7]
    assert ids(run.command.removeprefix("regexp train ")) == [run.id]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("optimizer.lrr=1", "Did you mean optimizer.lr?"),
        ("+optimizer.lrr=1", "Did you mean optimizer.lr?"),
        ("++trainer.epoch=1", "Did you mean trainer.epochs?"),
        ("+sede=1", "Did you mean seed?"),
        ("epochs=1", "Did you mean trainer.epochs?"),
        ("regulariser=l2", "Did you mean regularizer?"),
        ("regularizer=l2 regularizer.l2.lambda=1", "Did you mean regularizer.l2.lam?"),
        ("regularizer=dropout regularizer.dropout.p=0.1", "Did you mean regularizer.dropout.rate?"),
        ("regularizer=dropuot", "Did you mean dropout?"),
        ("regularizer.l2.lam=1", "Add +regularizer=l2"),
        ("dataset=cifar", "Did you mean cifar10?"),
        ("+exp=weight_decay", "Did you mean weight_decay_2d?"),
        ("budget=quik", "Did you mean quick?"),
        (f"{SMOKE} arms=[dropuot]", "Did you mean dropout?"),
        (f"{SMOKE} arms=[none] regularizer.dropout.rate=0.1", "no run has the regularizer dropout"),
        ("regularizer=dropout regularizer.dropout.rate=1", "less than 1"),
        ("regularizer=l2 regularizer.l2.lam=-1", "greater than or equal to 0"),
        ("optimizer.lr=nan", "optimizer.lr cannot be"),
        ("optimizer.lr=true", "optimizer.lr cannot be"),
        ("model.hidden=10", "model.hidden=[10]"),
        ("trainer.device=cuda:99", "no such device"),
        ("trainer.device=gpu", "auto, cpu, cuda or mps"),
        ("model=linear regularizer=dropout", "has none"),
        ("model=convnet", "needs images"),
        ("augmentation=crop", "needs images"),
        ("optimizer=bfgs model.hidden=[4] regularizer=l1", "optimizer=adam"),
        (
            "model.activation=tanh regularizer=analytic_dropout model.hidden=[4,4]",
            "no rule for 'tanh'",
        ),
        ("dataset.val_size=0 regularizer=early_stopping", "needs validation data"),
        ("dataset=cubic regularizer=label_smoothing", "needs classes"),
        ("model.batch_norm=before trainer.batch_size=1", "trainer.batch_size"),
        ("seed=range(1000000000)", "Make it smaller"),
        ("seed=-1", "seed cannot be"),
        ("optimizer.lr=logspace(-6,-1,5)", "logspace(1e-6,1e-2,9)"),
        ("optimizer.lr", "key=value"),
        ("name=../up", "name cannot be"),
        ("name=store", "reserved"),
        ("report.titel=x", "Did you mean title?"),
        ("budget.x=1", "budget"),
        ("trainer.init_from=abc", "no run abc"),
        ("hydra/launcher=jobilb", "Did you mean joblib?"),
        ("--config-dir nowhere", "not a folder"),
    ],
)
def test_a_wrong_command_gets_one_clear_message_and_writes_nothing(cli, words, message):
    assert message in cli(f"train {words}", 2)
    assert not Path("runs").exists()


EXPERIMENT = """
    # @package _global_
    defaults:
      - override /regularizer: [l2]
    model: {hidden: [4]}
    sweep:
      grid: ["seed=range(2)"]
      arms:
        plain: []
        noisy: ["regularizer.dropout.rate=0.1,0.3"]
    """


@pytest.mark.parametrize(
    ("wrong", "right"), [("hiden", "hidden"), ("gird", "grid"), ("rte", "rate"), ("modle", "model")]
)
def test_a_slip_in_an_experiments_yaml_is_named(cli, wrong, right):
    write("mine/exp/e.yaml", EXPERIMENT.replace(right, wrong))
    assert wrong in cli("train +exp=e --config-dir mine", 2)


@settings(max_examples=40)
@given(
    st.integers(EXPERIMENT.index("sweep"), len(EXPERIMENT)),
    st.text("[]{}():,=~+-*&'\"$ \n09ae", max_size=3),
    st.booleans(),
)
@pytest.mark.slow
def test_a_cut_or_corrupted_sweep_block_gives_runs_or_a_usage_error(place, junk, cut):
    write("mine/exp/e.yaml", EXPERIMENT[:place] + junk + ("" if cut else EXPERIMENT[place + 1 :]))
    with contextlib.suppress(UsageError):
        assert Expansion(read_requests(Composer("mine"), ["+exp=e"])[0]).runs


def test_a_users_file_wins_over_a_built_in_of_its_name():
    write("mine/regularizer/l2.yaml", "_target_: regexp.regularizers.l2.L2\nlam: 0.125")
    assert (
        plan("regularizer=l2", Composer("mine")).runs[0].spec["regularizer"]["l2"]["lam"] == 0.125
    )


def test_adding_an_option_keeps_a_sweep_over_options():
    found = specs("regularizer=none,l1 +regularizer=dropout")
    assert [list(spec["regularizer"]) for spec in found] == [["dropout"], ["dropout", "l1"]]
