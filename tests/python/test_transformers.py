"""Transformers from PyTorch, written as people write them."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn
from torch.nn import functional

import tiny

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")

TEXT = "to be or not to be\n" * 40
CHARACTERS = sorted(set(TEXT))


class Decoder(nn.Module):
    """Learned and rotary positions, shared key-value heads, both norms and a tied head."""

    def __init__(self):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(len(CHARACTERS), 16), nn.Embedding(12, 16)
        self.norm1, self.norm2 = nn.LayerNorm(16), nn.RMSNorm(16)
        self.qkv, self.mix = nn.Linear(16, 32), nn.Linear(16, 16)
        self.up, self.down = nn.Linear(16, 48, bias=False), nn.Linear(24, 16, bias=False)
        self.head = nn.Linear(16, len(CHARACTERS), bias=False)
        self.head.weight = self.tokens.weight

    def forward(self, tokens):
        batch, steps = tokens.shape
        x = self.tokens(tokens) + self.positions(torch.arange(steps))
        parts = self.qkv(self.norm1(x)).split([16, 8, 8], dim=2)
        q, k, v = (part.view(batch, steps, -1, 4).transpose(1, 2) for part in parts)
        angles = torch.outer(torch.arange(steps), torch.tensor([1, 0.01, 1, 0.01]))
        q, k = (
            part * angles.cos() + torch.cat([-part[..., 2:], part[..., :2]], -1) * angles.sin()
            for part in (q, k)
        )
        y = functional.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
        x = x + self.mix(y.transpose(1, 2).reshape(batch, steps, 16))
        gate, up = self.up(self.norm2(x)).chunk(2, dim=-1)
        return self.head(x + self.down(functional.silu(gate) * up)), None


class Vit(nn.Module):
    def __init__(self):
        super().__init__()
        self.patches = nn.Conv2d(1, 16, 7, 7)
        self.token = nn.Parameter(torch.randn(1, 1, 16))
        self.positions = nn.Parameter(torch.randn(1, 17, 16))
        self.block = nn.TransformerEncoderLayer(16, 2, 32, activation="gelu", batch_first=True)
        self.head = nn.Linear(16, 10)

    def forward(self, x):
        x = self.patches(x).flatten(2).transpose(1, 2)
        x = torch.cat([self.token.expand(len(x), -1, -1), x], dim=1) + self.positions
        return self.head(self.block(x)[:, 0])


def test_a_decoder_comes_in_trains_writes_and_goes_out(command):
    torch.manual_seed(1)
    Path("text.txt").write_text(TEXT)
    module, tokens = Decoder(), torch.randint(len(CHARACTERS), (3, 8))
    net = tiny.from_torch(module, tokens, vocabulary="text.txt")
    assert list(net.info.classes) == CHARACTERS
    theirs = module(tokens)[0].detach().numpy()
    assert_allclose(net.forward(tokens)[:, :, 0].transpose(0, 2, 1), theirs, atol=1e-4)

    tiny.export_onnx(net, "net.onnx")
    (exported,) = onnxruntime.InferenceSession("net.onnx").run(None, {"input": tokens.numpy()})
    assert_allclose(exported, theirs, atol=1e-4)
    Path("capitals.txt").write_text(TEXT.upper())
    command("convert", "net.onnx", "capitals.tiny", "--vocabulary", "capitals.txt")
    assert "".join(tiny.load_network("capitals.tiny").info.classes) == "\n BENORT"

    # This text repeats itself, so tiny would not score its end. A folder's test.txt always counts.
    cut = len(TEXT) * 9 // 10
    Path("splits").mkdir()
    Path("splits/train.txt").write_text(TEXT[:cut])
    Path("splits/test.txt").write_text(TEXT[cut:])
    text = tiny.load_text("splits", model=net)
    before = tiny.evaluate(net, text.test).loss
    tiny.train(net, text, steps=200, optimizer=tiny.Adam(0.02))
    tiny.calibrate(net, text.train)
    frozen = tiny.freeze(net)
    assert tiny.evaluate(frozen, text.test).loss < min(before, 1)
    assert tiny.generate(frozen, "or no", length=4, temperature=0).text == "or not to"


def test_a_vision_transformer_comes_in_and_freezes(digits):
    torch.manual_seed(1)
    module, images = Vit().eval(), torch.tensor(digits.test.inputs[:50] / np.float32(255))
    net = tiny.from_torch(module, images[:2])
    theirs = module(images).detach().numpy()
    assert_allclose(net.forward(images), theirs, atol=1e-4)
    tiny.calibrate(net, images)
    assert_allclose(tiny.freeze(net).run(images), theirs, atol=0.1)


def test_a_module_with_its_steps_first_is_refused():
    with pytest.raises(tiny.Error, match="batch_first=True"):
        tiny.from_torch(nn.TransformerEncoderLayer(8, 2, 8), torch.randn(5, 3, 8))
