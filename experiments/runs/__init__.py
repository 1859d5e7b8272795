"""What every command shares: a result, its saved form and its report."""

from .content import Captioned, Code, Item, Section, Table, Terms
from .result import Result, load_run, provenance

__all__ = ["Captioned", "Code", "Item", "Result", "Section", "Table", "Terms", "load_run", "provenance"]
