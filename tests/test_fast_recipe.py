"""The parts of +exp=fast_cifar."""

import numpy as np
import pytest
import torch
from support import IMAGES, PLANE, component, learner, noise, trained

from regexp.optimizers.muon import orthogonalized

NET = "+exp=fast_cifar dataset.stand_in=true model.widths=[32,32] seed=0"


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_orthogonalizing_keeps_the_directions_and_evens_out_their_sizes(shape):
    g = torch.randn(2, *shape, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    u, _, v = torch.linalg.svd(g, full_matrices=False)
    inner = u.mT @ orthogonalized(100 * g) @ v.mT
    sizes = inner.diagonal(dim1=1, dim2=2)
    torch.testing.assert_close(inner, sizes.diag_embed())
    assert ((sizes > 0.65) & (sizes < 1.25)).all()


def test_muons_last_layer_and_biases_follow_nesterov_sgd():
    line = f"{PLANE} model=linear trainer.epochs=5 trainer.batch_size=8"
    muon = "optimizer=muon optimizer={head_lr:0.1,bias_lr:0.1,other_momentum:0.8,other_decay:0.01}"
    sgd = "optimizer=sgd optimizer={lr:0.1,momentum:0.8,nesterov:true} regularizer=l2"
    expected = trained(f"{line} {sgd} regularizer.l2={{lam:0.1,biases:true}}")[
        0
    ].network.state_dict()
    torch.testing.assert_close(trained(f"{line} {muon}")[0].network.state_dict(), expected)


def test_l1_gives_exact_zeros_under_muon():
    line = f"{IMAGES} model.hidden=[8] trainer.epochs=30 optimizer=muon regularizer=l1"
    w = trained(f"{line} regularizer.l1.lam=0,0.01")[0].parameters.weights[0]
    none, some = (w == 0).float().mean((1, 2))
    assert none == 0 < some < 1


def test_the_first_layer_whitens_the_training_patches_and_stays_as_it_is():
    stack = learner(NET)
    w = stack.network.state_dict()["whiten.weight"][0]
    x = stack.task.standardize(stack.data.train.take(slice(None))[0])[0]
    rows = torch.conv2d(x, w[:12]).movedim(1, -1).flatten(0, 2)
    torch.testing.assert_close(rows.T @ rows / len(rows), torch.eye(12), atol=0.01, rtol=0)
    assert torch.equal(w[12:], -w[:12])
    assert "whiten.weight" not in stack.parameters.named


def test_a_convolutions_first_filters_start_as_the_identity():
    w = learner(NET).parameters.weights[0][0].detach()
    x = torch.randn(1, 24, 5, 5)
    torch.testing.assert_close(torch.conv2d(x, w, padding=1)[:, :24], x)


def test_alternating_flips_show_each_image_both_ways_in_any_two_epochs():
    stack = learner(
        f"{IMAGES} augmentation=flip augmentation.flip.alternate=true trainer.batch_size=8"
    )
    x = stack.data.train.take(slice(None))[0][0]
    flipped = torch.zeros(3, 24, dtype=torch.bool)
    for step in range(9):
        rows = stack.order.rows(step)[0]
        flipped[step // 3, rows] = (
            (stack.augment(*stack.batch(step), step)[0][0] != x[rows]).flatten(1).any(1)
        )
    assert torch.equal(flipped[1:], ~flipped[:-1])
    assert 10 <= flipped[0].sum() <= 14


def test_a_reflecting_crop_is_a_window_of_the_mirrored_image():
    image = np.random.default_rng(0).random((6, 6), np.float32)
    crop = component("augmentation", "crop", pad=2, reflect="true")
    shifted = crop.transform(torch.tensor(image).expand(1, 200, 1, 6, 6), noise())[0, :, 0]
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 2, "symmetric"), (6, 6))
    assert {each.numpy().tobytes() for each in shifted} == {
        window.tobytes() for window in windows.reshape(-1, 6, 6)
    }


def test_the_six_views_are_flips_and_diagonal_shifts():
    stack, outcome = trained(f"{IMAGES} model=linear trainer.epochs=1 probe=views")
    x, y = stack.data.test.take(slice(None))
    padded = np.pad(x.numpy(), [(0, 0)] * 3 + [(1, 1)] * 2, "reflect")
    views = [torch.tensor(padded[..., i : i + 28, i : i + 28]) for i in (1, 1, 0, 2)]
    scores = sum(stack.model.forward(view) + stack.model.forward(view.flip(-1)) for view in views)
    assert outcome.metrics["test_views_error"] == (scores.argmax(2) != y.argmax(2)).float().mean()
