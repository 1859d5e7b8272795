"""A binary max-heap of states, whose priorities can be raised in place."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....compiled import step_kernel

SLOT = np.dtype([("priority", "f8"), ("state", "i4"), ("place_of_state", "i4")], align=True)
"""Slots 1 to n hold the heap, and slot 0's `state` holds n. Slot s also says where state s is, or 0."""


def empty_queue(states: int) -> NDArray[Any]:
    """A queue with room for the states 0 to `states` − 1."""
    return np.zeros(states + 1, SLOT)


@step_kernel
def queue_length(queue: NDArray[Any]) -> int:
    """How many states are in the queue."""
    return int(queue[0].state)


@step_kernel
def _put(queue: NDArray[Any], place: int, state: int, priority: float) -> None:
    queue[place].state, queue[place].priority = state, priority
    queue[state].place_of_state = place


@step_kernel
def push(queue: NDArray[Any], state: int, priority: float) -> None:
    """Add the state, or raise its priority."""
    place = int(queue[state].place_of_state)
    if place == 0:
        queue[0].state += 1
        place = queue_length(queue)
    elif priority <= queue[place].priority:
        return
    while place > 1 and queue[place // 2].priority < priority:
        _put(queue, place, queue[place // 2].state, queue[place // 2].priority)
        place //= 2
    _put(queue, place, state, priority)


@step_kernel
def pop(queue: NDArray[Any]) -> int:
    """Remove and return the state of highest priority."""
    top, length = int(queue[1].state), queue_length(queue) - 1
    state, priority = queue[length + 1].state, queue[length + 1].priority
    queue[0].state = length
    place = 1
    while 2 * place <= length:
        child = 2 * place
        if child < length and queue[child + 1].priority > queue[child].priority:
            child += 1
        if queue[child].priority <= priority:
            break
        _put(queue, place, queue[child].state, queue[child].priority)
        place = child
    _put(queue, place, state, priority)
    queue[top].place_of_state = 0
    return top
