import dataclasses

import pytest

from classical.control.auto import training


@pytest.fixture
def brief_networks(monkeypatch):
    """For a result that an earlier stage gives. The network's stages still run, but not for long."""
    settings = dataclasses.replace(training.SETTINGS, efforts=(0.1,), path_efforts=(0.1,))
    monkeypatch.setattr(training, "SETTINGS", settings)
