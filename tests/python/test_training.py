import copy
import logging
import pickle
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tiny


def same_files():
    return Path("python.tiny").read_bytes() == Path("command.tiny").read_bytes()


def test_the_defaults_give_the_commands_file(digits, command):
    net = tiny.Network(tiny.preset("lenet"))
    epochs = tiny.train(net, digits, checkpoint="python.tiny")
    command("train", "lenet", "--out", "command.tiny")
    assert same_files()
    assert [epoch.epoch for epoch in epochs] == [1, 2, 3, 4, 5]
    assert epochs[-1].test == tiny.evaluate(net, digits.test)
    assert epochs[-1].test.accuracy > 0.95


def test_so_do_the_options(digits, command):
    net = tiny.Network(tiny.preset("mlp"), seed=7, weight_bits=5, group_size=9, rounding="nearest")
    tiny.train(
        net, digits, epochs=3, batch_size=50, optimizer=tiny.AdamW(0.003, momentum=0.8),
        schedule=tiny.Schedule("cosine", warmup_epochs=1), shift=2, flip=True, validation=0.1,
        patience=2, class_weights="balanced", scaling="standard", checkpoint=Path("python.tiny"),
    )  # fmt: skip
    flags = """--seed 7 --weight-bits 5 --rounding nearest --epochs 3 --batch 50 --optimizer adamw
        --lr 0.003 --momentum 0.8 --schedule cosine --warmup 1 --shift 2 --flip --validation 0.1
        --patience 2 --class-weights balanced --scaling standard --group-size 9"""
    command("train", "mlp", "--out", "command.tiny", *flags.split())
    assert same_files()


def test_so_does_an_autoencoder(command):
    net = tiny.Network(tiny.preset("autoencoder"))
    data = tiny.load_data(tiny.bundled_sample(), model=net)
    tiny.train(net, data, epochs=1, checkpoint="python.tiny")
    command("train", "autoencoder", "--epochs", 1, "--out", "command.tiny")
    assert same_files()


def test_so_does_fine_tuning(trained, digits, command):
    tiny.save(trained, "start.tiny")
    tiny.train(tiny.load_network("start.tiny"), digits, epochs=1, checkpoint="python.tiny")
    command("train", "start.tiny", "--epochs", 1, "--out", "command.tiny")
    assert same_files()


def test_a_loop_by_hand_resumes(digits):
    def run(net, adam, random):
        for images, labels, _ in digits.train.batches(64, random):
            net.backward(tiny.cross_entropy(net.forward(images, "train"), labels).gradient)
            adam.step(net.parameters())

    state = tiny.Network(tiny.preset("mlp")), tiny.Adam(), tiny.Random(3)
    run(*state)
    tiny.save_with_optimizer(*state[:2], "half.tiny")
    loaded = tiny.load_network("half.tiny"), tiny.load_optimizer("half.tiny"), copy.copy(state[2])
    pickled = pickle.loads(pickle.dumps(state))
    for each in state, loaded, pickled:
        run(*each)
    assert state[0].describe() == loaded[0].describe() == pickled[0].describe()
    assert tiny.evaluate(state[0], digits.test).accuracy > 0.9


def test_losses():
    assert tiny.cross_entropy([[0, 0]], [1]).gradient.tolist() == [[0.5, -0.5]]
    assert tiny.mean_squared_error([[1], [3]], [0, 0]).value == 5
    assert tiny.mean_absolute_error([1, -3], [0, 0]).gradient.tolist() == [0.5, -0.5]
    assert tiny.binary_cross_entropy([[0.5]], [[1]]).value == pytest.approx(np.log(2))
    assert_allclose(tiny.softmax([[0, np.log(3)]]), [[0.25, 0.75]], rtol=1e-6)
    with pytest.raises(tiny.Error, match="label"):
        tiny.cross_entropy([[0, 0]], [2])


def test_a_loss_in_python(digits):
    ours, theirs = (tiny.Network(tiny.preset("mlp")) for _ in range(2))
    tiny.train(ours, digits, epochs=1, loss=lambda y, batch: tiny.cross_entropy(y, batch.labels))
    tiny.train(theirs, digits, epochs=1)
    assert ours.describe() == theirs.describe()
    with pytest.raises(tiny.Error, match="expected samples of"):
        tiny.train(ours, digits, loss=lambda y, batch: (0, y[:, :3]))
    with pytest.raises(ZeroDivisionError):
        tiny.train(ours, digits, loss=lambda y, batch: 1 / 0)


def test_callbacks_may_use_the_network(digits, caplog):
    net, batches, scores = tiny.Network(tiny.preset("mlp")), [], []
    with caplog.at_level(logging.INFO, "tiny"):
        epochs = tiny.train(
            net,
            digits,
            after_batch=lambda batch, _: batches.append(batch),
            after_epoch=lambda _, network: scores.append(tiny.evaluate(network, digits.test)),
            should_stop=lambda: len(batches) == 70,
        )
    assert (batches[-1].epoch, batches[-1].batch, batches[-1].batches) == (2, 7, 63)
    assert scores == [epochs[0].test]
    assert "epoch 1: loss" in caplog.text


def test_ctrl_c_saves_a_checkpoint_that_resumes(digits):
    def run(name, **options):
        net = tiny.Network(tiny.preset("lenet"))
        return tiny.train(net, digits, epochs=2, checkpoint=name, **options)

    def press(batch, _):
        if batch.batch == 20:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        run("python.tiny", after_batch=press)
    assert tiny.load_description("python.tiny").options["step"] == 20
    run("python.tiny", resume=True)
    run("command.tiny")
    assert same_files()


def press_ctrl_c_after(seconds_of_work):
    """Counts the calling thread's processor time, so that other programs cannot change the moment."""
    clock = time.pthread_getcpuclockid(threading.get_ident())
    moment = time.clock_gettime(clock) + seconds_of_work

    def press():
        while time.clock_gettime(clock) < moment:
            time.sleep(0.01)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=press, daemon=True).start()


def test_ctrl_c_ends_a_run_without_callbacks_and_other_threads_go_on(digits):
    net = tiny.Network(tiny.preset("lenet"))
    press_ctrl_c_after(0.3)
    with pytest.raises(KeyboardInterrupt):
        tiny.train(net, digits, epochs=1_000_000)
    assert net.forward(digits.test.inputs[:1]).shape == (1, 10)


def test_ctrl_c_stops_a_comparison(lenet, digits):
    many = tiny.Dataset(
        np.tile(digits.test.inputs, (100, 1, 1, 1)), np.tile(digits.test.labels, 100)
    )
    press_ctrl_c_after(0.1)
    start = time.thread_time()
    with pytest.raises(KeyboardInterrupt):
        tiny.compare(lenet, many, limit=len(many))
    assert time.thread_time() - start < 3  # the whole comparison takes over ten seconds
    assert lenet.forward(digits.test.inputs[:1]).shape == (1, 10)


@pytest.mark.parametrize("record", [tiny.Evaluation, tiny.EpochResult])
def test_ctrl_c_may_come_while_a_result_is_made(digits, monkeypatch, record):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(record, "__init__", interrupt)
    with pytest.raises(KeyboardInterrupt):
        tiny.train(tiny.Network(tiny.preset("mlp")), digits, epochs=1)


def test_trouble_is_told_in_pythons_words(digits):
    net = tiny.Network(tiny.preset("mlp"), arithmetic="float")
    with pytest.warns(tiny.TinyWarning, match="learning_rate|epochs") as caught:
        tiny.train(net, digits, epochs=1, optimizer=tiny.Sgd(1e-9))
    assert "--" not in str(caught[0].message)
    with pytest.raises(tiny.Divergence, match="diverged"):
        tiny.train(net, digits, optimizer=tiny.Sgd(1e30))
    with pytest.raises(TypeError, match="`epochs`"):
        tiny.train(net, digits, epochs=2.5)
    with pytest.raises(tiny.Error, match='task="regress"'):
        tiny.train(net, tiny.Dataset(digits.test.inputs, targets=np.ones((1000, 10))))


def test_calibration(lenet, digits):
    tiny.calibrate(lenet, digits.train.inputs[:200])
    widest = lenet.range("conv2")
    lenet.set_arithmetic("float")
    lenet.forward(digits.train.inputs[:200])
    assert widest.max == pytest.approx(lenet.values("relu2").max())
    tiny.calibrate(lenet, digits.train.first(200), method="percentile", percentile=99)
    assert lenet.range("conv2").max < 0.8 * widest.max
