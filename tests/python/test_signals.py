"""Windows, forecasts and anomalies."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import tiny


def test_a_forecast_is_scored_beside_the_last_value_and_has_times():
    days = pd.date_range("2025-01-01", periods=200)
    frame = pd.DataFrame({"date": days, "sales": np.tile([1.0, 4.0], 100)})
    data = tiny.load_data(frame, window=4, horizon=1)
    net = tiny.Network(tiny.preset("mlp", data))
    tiny.train(net, data, epochs=30)
    score = tiny.evaluate(net, data.test)
    assert score.baseline_mse == pytest.approx(9)
    assert score.mse < 0.1
    assert net.info.recipe.windows.horizon == 1

    latest = tiny.load_windows(frame.tail(5), net)
    assert [place.end_time[:10] for place in latest.test_windows] == ["2025-07-18", "2025-07-19"]
    assert net.forward(latest.test).ravel() == pytest.approx([4, 1], abs=0.3)
    for times in days, days + pd.Timedelta("0.5s"), days.tz_localize("UTC"):
        windows = tiny.load_windows(frame.assign(date=times), net).test_windows
        assert windows[-1].end_time == str(times[-1])


def test_a_forecast_follows_a_trend_in_codes_and_in_onnx_runtime():
    steps = np.arange(1020)
    frame = pd.DataFrame({"offer": steps % 3, "sales": 7.0 * steps + 90 * (steps % 3 == 0)})
    data = tiny.load_data(frame.head(200), label_columns=["sales"], window=4, horizon=1)
    net = tiny.Network(tiny.preset("mlp", data))
    tiny.train(net, data, epochs=30)
    frozen = tiny.freeze(net)
    windows = tiny.load_windows(frame.tail(20), frozen).test.inputs
    forecasts = frozen.run(windows)
    assert forecasts.ravel()[:-1] == pytest.approx(frame.sales.tail(16).to_numpy(), abs=10)

    codes = frozen.run_codes(frozen.input_codes(windows))
    assert np.array_equal(frozen.output_values(codes, windows), forecasts)
    assert np.array_equal(frozen.output_codes(forecasts, windows), codes)
    with pytest.raises(tiny.Error, match="give the input"):
        frozen.output_values(codes)

    tiny.export_onnx(frozen, "sales.onnx")
    session = onnxruntime.InferenceSession("sales.onnx")
    (port,) = session.get_inputs()
    (theirs,) = session.run(None, {port.name: windows.reshape(-1, *port.shape[1:])})
    assert theirs.ravel() == pytest.approx(forecasts.ravel(), abs=2)


@pytest.mark.filterwarnings("ignore:.*far outside the input")
def test_labelled_anomalies_give_the_auc():
    values = np.random.default_rng(1).normal(size=(200, 2))
    frame = pd.DataFrame({"a": values[:, 0], "b": values.sum(1), "fault": np.arange(200) % 10 == 0})
    frame.loc[frame.fault, "a"] += 3
    data = tiny.load_data(frame, task="reconstruct")
    net = tiny.Network(tiny.preset("autoencoder", data))
    tiny.train(net, data, epochs=40)
    scores, marks = tiny.anomaly_scores(net, data.test), data.test.labels == 1
    assert marks.sum() == 20
    wins = scores[marks][:, None] > scores[~marks][None, :]
    assert tiny.evaluate(net, data.test).auc == pytest.approx(wins.mean())
