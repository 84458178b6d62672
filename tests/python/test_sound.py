import wave
from pathlib import Path

import numpy as np
import pytest

import tiny

FEATURES = tiny.SoundFeatures(samples=2000, mel_bands=12)


def tone(hz, rate=8000, seconds=0.25):
    return 0.3 * np.sin(2 * np.pi * hz * np.arange(int(rate * seconds)) / rate)


def write_wav(path, sound):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, sound.sample_rate, 0, "NONE", ""))
        file.writeframes(sound.samples.tobytes())


def test_arrays_of_any_type_give_the_same_sound():
    whole = tiny.Sound(tone(440), 8000).samples
    assert np.array_equal(whole, np.round(tone(440) * 32768))
    both = np.stack([whole, whole])
    for given in whole, whole.tolist(), whole.astype(np.int32) << 16, both, both.T:
        assert np.array_equal(tiny.Sound(given, 8000).samples, whole)
    with pytest.raises(tiny.Error, match="NaN"):
        tiny.Sound([0.1, np.nan], 8000)


def test_a_model_takes_files_sounds_and_arrays():
    sounds = [tiny.Sound(tone(hz + 5 * i), 8000) for i in range(10) for hz in (400, 2000)]
    data = tiny.load_sounds(sounds, ["low", "high"] * 10, features=FEATURES)
    net = tiny.Network(tiny.preset("keywords", data))
    tiny.train(net, data, epochs=30)
    model = tiny.freeze(net)
    low = sounds[0]
    write_wav("low.wav", low)
    wanted = model.run(tiny.sound_features(low, model.info.recipe.sound))
    assert model.info.classes[wanted.argmax()] == "low"
    for given in "low.wav", [Path("low.wav")], low, low.samples, tone(400), low.samples[None]:
        assert np.array_equal(model.run(given), wanted)
    assert model.info.classes[model.run(tiny.Sound(tone(2000, 44100), 44100)).argmax()] == "high"


def test_python_and_the_command_write_the_same_model(command):
    Path("clips").mkdir()
    Path("features.json").write_text('{"samples": 2000, "mel_bands": 12}')
    for i in range(12):
        write_wav(f"clips/{i}-{'ab'[i % 2]}.wav", tiny.Sound(tone(300 + 100 * i), 8000))
    flags = ["--label-pattern", "([ab])[.]", "--features", "features.json", "--epochs", 20]
    command("train", "keywords", "--data", "clips", "--out", "model.tiny", *flags)
    data = tiny.load_data("clips", label_pattern="([ab])[.]", features="features.json")
    net = tiny.Network(tiny.preset("keywords", data))
    tiny.train(net, data, epochs=20)
    assert np.array_equal(
        net.forward(data.test), tiny.load_network("model.tiny").forward(data.test)
    )
