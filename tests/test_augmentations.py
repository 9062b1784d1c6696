"""Each transform against SciPy or Pillow, with its random draws pinned."""

import numpy as np
import pytest
import torch
from PIL import Image, ImageEnhance
from scipy import ndimage
from support import IMAGES, component, learner, noise, options, trained

IMAGE = np.random.default_rng(0).random((3, 12, 16), np.float32)
GRAY = (255 * IMAGE[0]).astype(np.uint8)


class Pinned:
    """Every uniform draw is 0.75, so every symmetric one is 0.5."""

    def uniform(self, *shape):
        return torch.full((1, *shape), 0.75)

    def symmetric(self, *shape):
        return torch.full((1, *shape), 0.5)

    def normal(self, *shape):
        return torch.ones(1, *shape)


def transformed(name, image=IMAGE, **settings):
    x = torch.tensor(image, dtype=torch.float32)[None, None]
    return component("augmentation", name, **settings).transform(x, Pinned())[0, 0].numpy()


def blurred(sigma):
    def blur(image):
        return ndimage.gaussian_filter(image, (0, sigma, sigma), mode="constant", truncate=10)

    return blur(IMAGE) / blur(np.ones_like(IMAGE))


LINEAR = {"order": 1, "mode": "grid-constant"}
CENTER = np.array([0, 5.5, 7.5])
ZOOM = np.array([1, 1 / 1.2, 1 / 1.2])
REFERENCES = {
    "flip": ({"rate": 1}, lambda: IMAGE[..., ::-1]),
    "crop": ({"pad": 4}, lambda: np.pad(IMAGE, [(0, 0), (4, 4), (4, 4)])[:, 6:18, 6:22]),
    "rotation": (
        {"degrees": 60},
        lambda: ndimage.rotate(IMAGE, 30, (2, 1), reshape=False, **LINEAR),
    ),
    "scale": (
        {"amount": 0.4},
        lambda: ndimage.affine_transform(IMAGE, ZOOM, CENTER - ZOOM * CENTER, **LINEAR),
    ),
    "warp": ({"pixels": 1.5}, lambda: ndimage.shift(IMAGE, (0, -1.5, -1.5), **LINEAR)),
    "blur": ({"sigma": 2}, lambda: blurred(1.5)),
    "sharpen": ({"amount": 2}, lambda: (IMAGE + 1.5 * (IMAGE - blurred(1))).clip(0, 1)),
}


@pytest.mark.parametrize("name", REFERENCES)
def test_a_transform_agrees_with_scipy(name):
    settings, reference = REFERENCES[name]
    np.testing.assert_allclose(transformed(name, **settings), reference(), atol=1e-5)


@pytest.mark.parametrize("name", ["brightness", "contrast"])
def test_a_transform_agrees_with_pillow(name):
    reference = getattr(ImageEnhance, name.title())(Image.fromarray(GRAY)).enhance(1.3)
    np.testing.assert_allclose(
        255 * transformed(name, GRAY[None] / 255, amount=0.6)[0], reference, atol=1.5
    )


def test_low_pass_keeps_slow_waves_and_removes_quick_ones():
    slow, quick = (0.2 * np.cos(2 * np.pi * cycles * np.arange(16) / 16) for cycles in (1, 6))
    filtered = transformed("low_pass", np.tile(0.5 + slow + quick, (1, 16, 1)), amount=0.8)
    np.testing.assert_allclose(filtered[0, 3], 0.5 + slow, atol=1e-6)


def test_acquisition_noise_grows_with_brightness():
    x = torch.tensor([0.2, 0.7]).view(1, 1, 2, 1, 1).expand(1, 4000, 2, 4, 4)
    noisy = component("augmentation", "acquisition_noise", std=0.05).transform(x, noise())
    expected = 0.05**2 / 3 * torch.tensor([0.3, 0.8])
    torch.testing.assert_close(noisy.var((0, 1, 3, 4)), expected, rtol=0.06, atol=0)


def test_cutout_covers_one_box_with_the_mean_color():
    covered = transformed("cutout", side=0.5)
    expected = IMAGE.copy()
    expected[:, 6:, 8:] = IMAGE.mean((1, 2), keepdims=True)
    np.testing.assert_allclose(covered, expected, atol=1e-6)


def test_crop_takes_every_shift_equally_often():
    x = torch.zeros(1, 5000, 1, 5, 5)
    x[..., 2, 2] = 1
    share = component("augmentation", "crop", pad=2).transform(x, noise()).mean((0, 1, 2))
    torch.testing.assert_close(share, torch.full((5, 5), 0.04), atol=0.012, rtol=0)


@pytest.mark.parametrize("name", sorted(set(options("augmentation")) - {"mixup", "cutmix"}))
def test_copies_of_one_image_come_out_differently_and_differently_next_time(name):
    x, y = torch.tensor(IMAGE).expand(1, 256, *IMAGE.shape), torch.ones(1, 256, 1)
    first, second = (component("augmentation", name)(x, y, noise(step))[0] for step in (0, 1))
    assert len(first[0].unique(dim=0)) >= (2 if name == "flip" else 20)
    assert not torch.equal(first, second)


@pytest.mark.parametrize("name", ["rotation", "mixup"])
def test_keep_is_the_chance_of_the_original(name):
    x = torch.rand(1, 2000, 1, 4, 4, generator=torch.Generator().manual_seed(0))
    changed, _ = component("augmentation", name, keep=0.3)(x, torch.ones(1, 2000, 1), noise())
    assert (changed == x).flatten(2).all(2).float().mean() == pytest.approx(0.3, abs=0.035)


@pytest.mark.parametrize(
    ("name", "settings"), [("mixup", {}), ("mixup", {"per_example": "false"}), ("cutmix", {})]
)
def test_mixed_inputs_equal_mixed_targets_when_inputs_are_their_labels(name, settings):
    y = torch.eye(5)[torch.arange(64) % 5][None]
    x = y[..., None, None].expand(1, 64, 5, 8, 8)
    mixed_x, mixed_y = component("augmentation", name, **settings)(x, y, noise())
    torch.testing.assert_close(mixed_x.mean((3, 4)), mixed_y)
    assert not torch.equal(mixed_y, y)


def test_a_tiny_alpha_hardly_mixes():
    lam = noise().beta(torch.tensor([1e-3]), torch.tensor([1e-3]), 20_000)
    assert ((lam > 0.4) & (lam < 0.6)).float().mean() < 0.01
    assert lam.mean() == pytest.approx(0.5, abs=0.02)


def test_hard_labels_keep_the_label_and_draw_from_beta_alpha_plus_one():
    y = torch.eye(2000)[None]
    x, kept = component("augmentation", "mixup", alpha=0.5, hard_labels="true")(y, y, noise())
    assert torch.equal(kept, y)
    assert x[0].diagonal().mean() == pytest.approx(1.5 / 2, abs=0.02)


def test_each_epoch_is_augmented_anew_and_validation_never():
    line = f"{IMAGES} model=linear optimizer.lr=0 trainer.epochs=3 trainer.batch_size=null"
    stack = learner(f"{line} augmentation=[crop,mixup]")
    assert not torch.equal(*(stack.augment(*stack.batch(step), step)[0] for step in (0, 1)))
    curve = trained(f"{line} augmentation=[crop,mixup]")[1].curves["val_loss"]
    assert torch.equal(curve, trained(line)[1].curves["val_loss"])
