from hypothesis import given
from hypothesis import strategies as st

from classical.learning.rules.auto.priority_queue import empty_queue, pop, push, queue_length


@given(st.lists(st.tuples(st.integers(0, 9), st.floats(0, 1)) | st.none(), max_size=60))
def test_the_queue_agrees_with_a_dictionary(operations):
    queue, expected = empty_queue(10), {}
    for operation in [*operations, *[None] * 10]:
        if operation is not None:
            push(queue, *operation)
            expected[operation[0]] = max(operation[1], expected.get(operation[0], 0))
        elif expected:
            assert max(expected.values()) == expected.pop(pop(queue))
        assert queue_length(queue) == len(expected)
