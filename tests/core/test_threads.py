from threading import Event

import pytest

from reliability.core import threads
from reliability.core.threads import in_threads, submit


@pytest.mark.parametrize("parts", [0, 1, 2, 30])
def test_every_part_is_worked(parts):
    assert list(in_threads(str, range(parts))) == [str(part) for part in range(parts)]


def test_results_keep_their_order_when_a_later_part_ends_first(monkeypatch):
    monkeypatch.setattr(threads, "_THREADS", 2)
    second_done = Event()

    def work(part):
        if part == 0:
            assert second_done.wait(timeout=30)
        second_done.set()
        return part

    assert list(in_threads(work, [0, 1])) == [0, 1]


def test_the_earliest_part_with_an_error_raises_it():
    found = in_threads(int, ["1", "first", "second"])
    assert next(found) == 1
    with pytest.raises(ValueError, match="first"):
        next(found)


def test_begun_work_goes_on_beside_the_caller():
    caller_went_on = Event()
    waiting = submit(lambda: caller_went_on.wait(timeout=30))
    caller_went_on.set()
    assert waiting.result()
