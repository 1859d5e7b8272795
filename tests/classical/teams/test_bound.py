import pytest

import qagents


    with pytest.raises(KeyboardInterrupt):
        qagents.team("chsh", backend="exact")
