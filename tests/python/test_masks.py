import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn

import tiny

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")


def scenes(count):
    """Pictures of a bright square on a noisy ground, and their masks."""
    random = np.random.default_rng(count)
    masks = np.zeros((count, 12, 12), np.uint8)
    for mask, (top, left) in zip(masks, random.integers(0, 8, (count, 2))):
        mask[top : top + 5, left : left + 5] = 1
    return (150 * masks + random.integers(0, 100, masks.shape)).astype(np.uint8), masks


def test_arrays_train_as_their_file_does(command):
    (x, y), (test_x, test_y) = scenes(16), scenes(3)
    np.savez("scenes.npz", x_train=x, masks_train=255 * y, x_test=test_x, masks_test=255 * test_y)
    command("train", "unet", "--data", "scenes.npz", "--epochs", 10, "--out", "file.tiny")
    data = tiny.Data(tiny.Dataset(x, targets=y), tiny.Dataset(test_x, targets=test_y))
    net = tiny.Network(tiny.preset("unet", data))
    score = tiny.train(net, data, epochs=10)[-1].test
    assert score.mean_iou > 0.8
    assert (score.pixels, np.mean(score.iou)) == (test_y.size, pytest.approx(score.mean_iou))

    masks = tiny.predict_masks(net, test_x)
    assert (masks == test_y).mean() == pytest.approx(score.accuracy)
    from_file = tiny.load_network("file.tiny")
    assert list(from_file.info.classes) == ["0", "255"]
    assert_array_equal(tiny.predict_masks(from_file, test_x), masks)
    tiny.write_mask(masks[0], from_file, "mask.png")
    assert_array_equal(tiny.load_picture("mask.png", from_file)[0, 0], masks[0])


def test_the_loss_is_that_of_pytorch():
    logits = torch.randn(2, 3, 4, 5, generator=torch.Generator().manual_seed(1), requires_grad=True)
    masks = np.random.default_rng(1).integers(-1, 3, (2, 4, 5))
    theirs = nn.functional.cross_entropy(logits, torch.tensor(masks), ignore_index=-1)
    theirs.backward()
    value, gradient = tiny.pixel_cross_entropy(logits.detach(), masks)
    assert value == pytest.approx(theirs.item())
    assert_allclose(gradient, logits.grad, atol=1e-7)


class UNet(nn.Module):
    """It upsamples in both of PyTorch's bilinear ways, and ends in a single sigmoid."""

    def __init__(self):
        super().__init__()
        self.down = nn.Sequential(nn.Conv2d(1, 4, 3, padding=1), nn.ReLU())
        self.middle = nn.Sequential(nn.MaxPool2d(6), nn.Conv2d(4, 4, 3, padding=1))
        self.up = nn.Sequential(
            nn.Upsample(scale_factor=3, mode="bilinear", align_corners=True),
            nn.Upsample(scale_factor=2, mode="bilinear"),
        )
        self.head = nn.Sequential(nn.Conv2d(8, 1, 1), nn.Sigmoid())

    def forward(self, x):
        x = self.down(x)
        return self.head(torch.cat([x, self.up(self.middle(x))], 1))


def test_a_unet_from_pytorch_segments_and_learns():
    torch.manual_seed(1)
    module = UNet()
    x, y = scenes(16)
    images = torch.tensor(x[:, None] / np.float32(255))
    net = tiny.from_torch(module, images[:2])
    theirs = module(images).detach().numpy()
    assert net.info.task == "segment"
    assert_allclose(net.forward(images), theirs, atol=1e-5)
    data = tiny.Dataset(images, targets=y)
    tiny.train(net, data, epochs=40)
    tiny.calibrate(net, data)
    assert tiny.evaluate(tiny.freeze(net), data).mean_iou > 0.8
