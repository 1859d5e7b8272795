import pytest

import qagents


def test_ctrl_c_inside_the_solver_stops_the_run(monkeypatch):
    monkeypatch.setattr("scs.solve", lambda *_, **__: {"info": {"status_val": -5}, "y": None})
    with pytest.raises(KeyboardInterrupt):
        qagents.team("chsh", backend="exact")
