import threading
import time

from ui.shell.turns import Turns


def visitors(turns, count, work):
    """Each has asked for a turn before the next one does."""
    threads = []

    def visit(seat):
        with turns.take():
            work(seat)

    for seat in range(count):
        threads.append(threading.Thread(target=visit, args=(seat,)))
        threads[-1].start()
        while threads[-1].is_alive() and len(turns._waiting) < seat + 1:
            time.sleep(0.001)
    return threads


def test_scenes_are_made_in_the_order_of_asking():
    turns, made = Turns(places=1, longest=60), []
    with turns.take():
        threads = visitors(turns, 8, made.append)
        assert made == []
    for thread in threads:
        thread.join()
    assert made == list(range(8))


def test_a_long_run_holds_nobody_up_for_longer_than_its_turn():
    turns, made = Turns(places=1, longest=0.01), []
    with turns.take():
        for thread in visitors(turns, 1, made.append):
            thread.join(30)
        assert made == [0]


def test_a_run_that_fails_gives_its_place_back():
    turns, made = Turns(places=1, longest=60), []
    try:
        with turns.take():
            raise ValueError
    except ValueError:
        for thread in visitors(turns, 1, made.append):
            thread.join(30)
    assert made == [0]
