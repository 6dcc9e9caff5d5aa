import threading
import time
from itertools import count

from facerec.parallel import map_tasks


def test_results_keep_their_order():
    assert list(map_tasks(lambda n: time.sleep(n % 3 / 1000) or n, range(200), 2)) == [*range(200)]


def test_an_endless_stream_can_be_left_with_no_task_still_running(recwarn):
    running = set()

    def task(number):
        running.add(threading.get_ident())
        time.sleep(0.005)
        running.discard(threading.get_ident())
        return number

    numbers = count()
    results = map_tasks(task, numbers, 2)
    assert next(results) == 0
    results.close()
    assert not running
    assert next(numbers) < 100
    assert not recwarn.list
