"""Windows, forecasts and anomalies."""

import numpy as np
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
