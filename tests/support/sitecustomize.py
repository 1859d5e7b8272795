"""The tests put this folder on PYTHONPATH, so that every Python that they start is guarded too."""

import address_guard

address_guard.install()
