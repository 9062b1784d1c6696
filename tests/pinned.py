"""Short runs that cover every hook of a step, and their final weights.

Run this file to pin the weights again, after a change that is meant to move them.
"""

import contextlib
import tempfile
from pathlib import Path

from safetensors.numpy import load_file, save_file

import regexp

FILE = Path(__file__).resolve().parent / "fixtures" / "pinned_weights.safetensors"
SHARED = "trainer.epochs=3 trainer.batch_size=8 trainer.precision=fp64 probe=[] report.figures={}"
PLANE = "dataset.train_size=26 dataset.val_size=12 model.hidden=[5,4]"
IMAGES = "dataset=mnist dataset.stand_in=true dataset.train_size=24"
CONVNET = f"{IMAGES} model=convnet model.channels=[4,4] model.kernels=[3,3] model.strides=[2,2]"
RUNS = {
    "sgd": f"{PLANE} optimizer=sgd optimizer.nesterov=true regularizer=[l2,dropout] "
    "regularizer.l2.lam=0.05 regularizer.dropout.input_rate=0.1 trainer.schedule=cosine",
    "proximal": f"{PLANE} optimizer.lr=0.02 regularizer=[l1,group_norm] regularizer.l1.lam=0.02",
    "decay": f"{PLANE} optimizer=adamw optimizer.lr=0.02 optimizer.weight_decay=0.5 "
    "regularizer=[weight_decay,max_norm] regularizer.max_norm.radius=0.5 trainer.warm_up=0.3",
    "noise": f"{PLANE} optimizer=sgd "
    "regularizer=[input_noise,feature_noise,weight_noise,gradient_noise,gaussian_dropout]",
    "targets": f"{PLANE} regularizer=[label_smoothing,lp] regularizer.lp.p=3 augmentation=mixup "
    "regularizer.lp.lam=0.1 model.batch_norm=before",
    "analytic": f"{PLANE} optimizer=sgd regularizer=analytic_dropout",
    "fast": f"{PLANE} optimizer=mirror regularizer=fast_dropout trainer.loss=hinge",
    "bfgs": f"{PLANE} optimizer=bfgs model.activation=sigmoid regularizer=l2 trainer.epochs=12",
    "early_stopping": f"{PLANE} optimizer.lr=0.2 regularizer=early_stopping trainer.epochs=30 "
    "regularizer.early_stopping.patience=3",
    "regression": "dataset=cubic model.hidden=[6] regularizer=l2 regularizer.l2.biases=true "
    "regularizer.l2.layer_scales=[1,30] trainer.batch_size=null",
    "convnet": f"{CONVNET} optimizer=sgd regularizer=[dropout,l2,weight_noise] "
    "augmentation=[crop,flip,cutout,cutmix]",
    "analytic_convnet": f"{CONVNET} optimizer=sgd regularizer=[analytic_dropout,max_norm]",
    "resnet": f"{IMAGES} model=preact_resnet18 model.stem=4 model.widths=[4,6] model.blocks=1 "
    "model.stem_norm=false model.activated_shortcuts=false "
    "optimizer=sgd regularizer=[dropout,l1] augmentation=mixup",
    "attention": f"{IMAGES} model=attention model.width=4 model.heads=2 model.depth=1 "
    "optimizer=sgd regularizer=[feature_noise,weight_decay]",
    "muon": f"{IMAGES} model=fast_net model.widths=[8,8] optimizer=muon optimizer.rescale=true "
    "regularizer=label_smoothing",
}


def final_weights(name):
    [run] = regexp.train(*SHARED.split(), *RUNS[name].split()).results["id"]
    stored = load_file(f"runs/store/runs/{run}/weights.safetensors")
    return {f"{name}/{key}": value for key, value in stored.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        save_file({key: w for name in RUNS for key, w in final_weights(name).items()}, FILE)
