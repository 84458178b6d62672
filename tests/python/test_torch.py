import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

import tiny

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(1, 8, 5, 2), nn.BatchNorm2d(8), nn.ReLU())
        self.branch = nn.Conv2d(8, 8, 3, padding=1)
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(8 * 6 * 6, 10))

    def forward(self, x):
        x = self.stem(x)
        x = nn.functional.max_pool2d(torch.relu(x + self.branch(x)), 2)
        return nn.functional.log_softmax(self.head(x.view(len(x), -1)), dim=1)


def test_a_trained_module_comes_in_and_freezes(digits):
    torch.manual_seed(1)
    module = Residual()
    adam = torch.optim.Adam(module.parameters(), 0.01)
    for images, labels, _ in digits.train.batches(64):
        adam.zero_grad()
        nn.functional.nll_loss(module(torch.tensor(images)), torch.tensor(labels).long()).backward()
        adam.step()
    module.stem.eval()

    images = torch.tensor(digits.test.inputs / np.float32(255))
    net = tiny.from_torch(module, images[:4])
    assert (module.training, module.stem.training, module.head.training) == (True, False, True)
    theirs = module.eval()(images).exp().detach().numpy()
    assert_allclose(tiny.softmax(net.forward(images)), theirs, atol=1e-4)
    assert net.info.prepare == "digits"

    tiny.calibrate(net, digits.train)
    assert (tiny.freeze(net).run(images).argmax(axis=1) == theirs.argmax(axis=1)).mean() > 0.98


def test_fixed_layers_stay_fixed_and_folding_is_reported(caplog):
    module = nn.Sequential(
        *(nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.ReLU()),
        *(nn.Conv2d(2, 2, 3), nn.BatchNorm2d(2), nn.ReLU(), nn.BatchNorm2d(2)),
        *(nn.Flatten(), nn.Linear(32, 4), nn.ReLU(), nn.Linear(4, 3)),
    )
    for place in 0, 4, 6, 8:
        module[place].requires_grad_(False)
    example = torch.rand(2, 1, 8, 8)
    net = tiny.from_torch(module, example)
    assert {p.name.split(".")[0] for p in net.parameters()} == {"conv2", "fc2"}
    assert_allclose(net(example), module.eval()(example).detach(), atol=1e-5)
    assert "folded 2 of 3 batch norm layers" in caplog.text


def test_float64_and_a_numpy_example():
    module = nn.Sequential(nn.Linear(3, 5), nn.Tanh(), nn.Linear(5, 2)).double()
    x = np.random.default_rng(1).normal(size=(4, 3))
    expected = module(torch.tensor(x)).detach()
    assert_allclose(tiny.from_torch(module, x).forward(x), expected, atol=1e-5)
    assert module[0].weight.dtype == torch.float64


def test_an_operator_that_is_missing_is_named():
    with pytest.raises(tiny.Error, match=r'^Sequential: .*change the module "1" \(Softplus\)$'):
        tiny.from_torch(nn.Sequential(nn.Linear(3, 3), nn.Softplus()), torch.ones(1, 3))


def test_bytes_enter_as_they_entered_the_module():
    class Rescaling(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.conv = torch.nn.Conv2d(1, 2, 8)

        def forward(self, x):
            return self.conv(x.float()).flatten(1)

    module, example = Rescaling(), torch.randint(0, 256, (1, 1, 8, 8), dtype=torch.uint8)
    net = tiny.from_torch(module, example)
    np.testing.assert_allclose(net.forward(example), module(example).detach(), atol=1e-3)
