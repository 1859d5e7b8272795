"""Any command over a grid of options and seeds: on this machine's cores, a Dask cluster or IBM hardware."""

import lazy_loader

# A worker imports only the module that it runs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
