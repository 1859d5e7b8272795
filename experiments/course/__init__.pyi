from .grading.command import grade as grade
from .grading.result import GradeResult as GradeResult
from .notebooks import init as init
from .pictures import show_counts as show_counts
from .pictures import show_state as show_state
from .pictures import slider as slider
from .workbook import Workbook as Workbook
