import pytest


@pytest.fixture
def train_for(monkeypatch):
    """Cut the networks' training to so many steps. `check-plugin` tries them in full."""

    def train_for(steps):
        for name in ("autoencoder", "simplenet"):
            monkeypatch.setattr(f"workbench_anomaly.detectors.{name}.STEPS", steps)

    return train_for
