"""Writes fixtures/sklearn-*: pipelines as skl2onnx exports them, and scikit-learn's answers for the
rows in sklearn-rows.txt. It needs scikit-learn and skl2onnx.
"""

from pathlib import Path

import numpy as np
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

FOLDER = Path(__file__).parent / "fixtures"


def main():
    z = np.random.default_rng(1).normal(size=(200, 3))
    x = (z * [0.01, 1, 900] + [0, 5, 20_000]).astype(np.float32)
    three, two = np.array(["ash", "elm", "oak"])[z.argmax(axis=1)], np.where(z[:, 0] > 0, 7, 3)
    small = {"hidden_layer_sizes": (6,), "random_state": 1, "solver": "lbfgs", "alpha": 1}
    cases = {
        "mlp": (MLPClassifier(**small), three),
        "mlp-binary": (MLPClassifier(**small, activation="tanh"), two),
        "mlp-labels": (MLPClassifier(**small), (z > 0).astype(int)),
        "mlp-regressor": (MLPRegressor(**small), z[:, :2] * 3),
        "logistic": (LogisticRegression(), three),
        "logistic-binary": (LogisticRegression(), two),
        "ridge": (Ridge(), z[:, 0]),
    }
    np.savetxt(FOLDER / "sklearn-rows.txt", x[:4], fmt="%.9g")
    for name, (estimator, y) in cases.items():
        model = make_pipeline(StandardScaler(), estimator).fit(x, y)
        classifies = hasattr(model, "predict_proba")
        answers = model.predict_proba(x[:4]) if classifies else model.predict(x[:4])
        np.savetxt(FOLDER / f"sklearn-{name}.txt", answers, fmt="%.7g")
        # What people get with no options, and then the other way in both.
        (FOLDER / f"sklearn-{name}.onnx").write_bytes(to_onnx(model, x[:1]).SerializeToString())
        plain = to_onnx(model, x[:1].astype(float), options={"zipmap": False} if classifies else {})
        (FOLDER / f"sklearn-{name}-float64.onnx").write_bytes(plain.SerializeToString())


if __name__ == "__main__":
    main()
