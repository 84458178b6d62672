"""Text models, and that Python agrees with the command about them."""

import json
import math
from pathlib import Path

import pytest

import tiny


@pytest.fixture
def text():
    Path("text.txt").write_text("".join(f"line {i * 7:03} née\n" for i in range(60)), "utf-8")
    return "text.txt"


def test_python_and_the_command_train_and_write_alike(text, command):
    command("train", "gpt", "--data", text, "--steps", 2, "--batch", 2, "--out", "command.tiny")
    data = tiny.load_text(text)
    net = tiny.Network(tiny.preset("gpt", data))
    (epoch,) = tiny.train(net, data, steps=2, batch_size=2, checkpoint="python.tiny")
    assert Path("python.tiny").read_bytes() == Path("command.tiny").read_bytes()
    assert tiny.evaluate(net, text).loss == epoch.test.loss
    assert epoch.test.perplexity == pytest.approx(math.exp(epoch.test.loss))

    pieces = []
    written = tiny.generate(tiny.freeze(net), "née", length=9, seed=3, on_text=pieces.append)
    options = "--prompt", "née", "--length", 9, "--seed", 3, "--json"
    assert written.text == json.loads(command("generate", "command.tiny", *options))["text"]
    assert "".join(pieces) == written.text == "née" + tiny.to_text(net, written.tokens)
    assert tiny.to_tokens(net, written.text)[3:] == written.tokens
    with pytest.raises(tiny.Error, match='character "Z"'):
        tiny.generate(net, "Z")


def test_python_and_the_command_take_a_shorter_context_alike(text, command):
    data = tiny.load_text(text)
    net = tiny.Network(
        tiny.gpt(tokens=len(set(Path(text).read_text("utf-8"))), blocks=1, channels=8)
    )
    tiny.train(net, data, steps=1, batch_size=2)
    frozen = tiny.freeze(net)
    tiny.save(frozen, "frozen.tiny")
    told = json.loads(command("convert", "frozen.tiny", "net.c", "--context", 5, "--json"))
    source = Path("net.c").read_text()
    assert tiny.export_c(frozen, "net.c", context=5).arena == told["arena_bytes"]
    assert Path("net.c").read_text() == source
    assert (told["context"], told["cache_bytes"]) == (5, 4 * 2 * 8 * 4)  # rounded up to fours

    written = json.loads(command("generate", "frozen.tiny", "--context", 2, "--json"))["tokens"]
    assert written == tiny.generate(frozen, context=2).tokens != tiny.generate(frozen).tokens


def test_a_loop_of_your_own_learns_a_text(text):
    net = tiny.Network(tiny.gpt(tokens=17, context=8, blocks=1, channels=16))
    data = tiny.load_text(text, model=net)
    net.set_info(classes=data.classes)
    optimizer = tiny.AdamW(0.02)
    for batch in data.train.batches(4):
        loss = tiny.token_cross_entropy(net.forward(batch.images, mode="train"), batch.targets)
        net.backward(loss.gradient)
        tiny.clip_gradients(net.parameters(), 0.01)
        assert tiny.clip_gradients(net.parameters(), 1) == pytest.approx(0.01)
        optimizer.step(net.parameters())
    assert tiny.evaluate(net, data.test).loss < math.log(17) - 0.5


def test_a_checkpoint_of_llama2_c_keeps_its_tokenizer(published):
    files = published / "text/stories260K.bin", published / "text/tok512.bin"
    net = tiny.Network(tiny.import_llama(*files))
    assert tiny.generate(net, "Once upon", length=2, temperature=0).text == "Once upon a time"
