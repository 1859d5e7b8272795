"""The one reader of each format that users bring: text, TOML, points, matrices and graphs."""

import lazy_loader

# The exports are listed in __init__.pyi. Each is imported on first use, so a table never loads pydantic.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
