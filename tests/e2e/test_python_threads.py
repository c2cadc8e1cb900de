"""Threads, signals and pools act as in `python3`, or the run stops and says why.

Each case of `SAME` is a script and what CPython 3.14 prints for it on Linux.
"""

from textwrap import dedent

import pytest
from conftest import Cell
from python_skill import script

IMPORTS = """\
import asyncio, contextlib, contextvars, multiprocessing, os, queue, signal, sys, threading, time, traceback
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
def start(target, *args, **options):
    thread = threading.Thread(target=target, args=args, **options)
    thread.start()
    return thread
"""

SAME = {
    "a bounded queue": (
        """
        jobs, got = queue.Queue(5), []
        producer = start(lambda: [jobs.put(n) for n in [*range(100), None]])
        consumer = start(lambda: [got.append(n) for n in iter(jobs.get, None)])
        producer.join(), consumer.join()
        print(got == list(range(100)))
        """,
        "True",
    ),
    "a paced producer": (
        """
        jobs = queue.SimpleQueue()
        def consume():
            while (job := jobs.get()) is not None: print("got", job)
        start(consume)
        for n in range(2):
            print("put", n)
            jobs.put(n)
            time.sleep(0.1)
        jobs.put(None)
        """,
        "put 0 got 0 put 1 got 1",
    ),
    "daemon workers, given work twice": (
        """
        jobs, got = queue.Queue(), []
        def work():
            try:
                while True:
                    got.append(jobs.get())
                    jobs.task_done()
            finally: print("never")
        for _ in range(3): start(work, daemon=True)
        for _ in range(2):
            for n in range(10): jobs.put(n)
            jobs.join()
            print(sum(got))
        """,
        "45 90",
    ),
    "taking turns": (
        """
        barrier, turns = threading.Barrier(2), [threading.Semaphore(1), threading.Semaphore(0)]
        def play(me):
            barrier.wait()
            for _ in range(3):
                turns[me].acquire()
                print(me)
                turns[1 - me].release()
        start(play, 1)
        play(0)
        """,
        "0 1 0 1 0 1",
    ),
    "sleeps overlap": (
        """
        def later(seconds):
            time.sleep(seconds)
            print(seconds)
        for seconds in (0.6, 0.2): start(later, seconds)
        later(0.4)
        """,
        "0.2 0.4 0.6",
    ),
    "busy loops": (
        """
        state = "new"
        def spin():
            global state
            while state != "asked": pass
            state = "answered"
        start(spin)
        time.sleep(0.05)
        state = "asked"
        while state != "answered": pass
        print(state)
        """,
        "answered",
    ),
    "timers": (
        """
        timers = [threading.Timer(seconds, print, [seconds]) for seconds in (0.05, 30, 0.6)]
        for timer in timers: timer.start()
        time.sleep(0.3)
        timers[1].cancel()
        print("main")
        """,
        "0.05 main 0.6",
    ),
    "timeouts": (
        """
        go = threading.Event()
        thread = start(go.wait)
        thread.join(0.05)
        print(thread.is_alive(), threading.active_count(), go.wait(0.01))
        go.set()
        thread.join(30)
        print(thread.is_alive())
        with ThreadPoolExecutor(1) as pool:
            slow, queued = pool.submit(time.sleep, 0.3), pool.submit(print, "never")
            try: slow.result(0.05)
            except TimeoutError: print("late", queued.cancel())
        with ThreadPoolExecutor(40) as pool:
            print(len(list(as_completed([pool.submit(time.sleep, 0.2) for _ in range(40)], 4))))
        """,
        "True 2 False False late True 40",
    ),
    "what each thread has to itself": (
        """
        local, variable = threading.local(), contextvars.ContextVar("v", default="unset")
        local.x = "main"
        variable.set("main")
        def work(main):
            print(hasattr(local, "x"), variable.get(), threading.get_ident() == main)
            local.x = "worker"
            variable.set("worker")
            time.sleep(0.01)
            print(local.x, variable.get(), threading.current_thread().name)
        start(work, threading.get_ident(), name="other").join()
        print(local.x, variable.get())
        """,
        "False unset False worker worker other main main",
    ),
    "contended locks": (
        """
        total = 0
        def add(lock):
            global total
            with lock:
                before = total
                time.sleep(0.01)
                total = before + 1
        for lock in (threading.Lock(), threading.RLock()):
            with lock:
                start(lambda: print(lock.acquire(timeout=0.01))).join()
                threads = [start(add, lock) for _ in range(5)]
            for thread in threads: thread.join()
        print(total)
        """,
        "False False 10",
    ),
    "the language, in a thread": (
        """
        class Base:
            def __hidden(self): return "private"
            def name(self, *args, end="!", **more): return self.__hidden() + end
        class Child(Base):
            def name(self): return super().name(*[1], **{"end": "?"})
        def first(items): return next(items)
        def handled(): return sys.exception()
        def depth(n): return n and 1 + depth(n - 1)
        def fail(): return 1 / 0
        def work():
            print(Child().name(), depth(800), [abs(n) for n in (-1, 2) if n], sum(n for n in range(3)))
            try: first(iter(()))
            except StopIteration: print(type(handled()).__name__)
            try: fail()
            except ZeroDivisionError as error:
                print(*(f"{each.name}:{each.line[:4]}" for each in traceback.extract_tb(error.__traceback__)))
            with contextlib.suppress(RecursionError): depth(10**6)
            with contextlib.suppress(KeyError): {}[time.sleep(0)]
            print(list(locals()))
        start(work)
        """,
        "private? 800 [1, 2] 3 StopIteration work:try: fail:def []",
    ),
    "asyncio": (
        """
        async def main():
            print(await asyncio.gather(asyncio.sleep(0.01, 1), asyncio.to_thread(asyncio.run, asyncio.sleep(0.01, 2))))
            try: await asyncio.wait_for(asyncio.to_thread(time.sleep, 0.3), 0.05)
            except TimeoutError: print("late")
        asyncio.run(main())
        loop = asyncio.new_event_loop()
        start(loop.run_forever, daemon=True)
        for n in range(2): print(asyncio.run_coroutine_threadsafe(asyncio.sleep(0.01, n), loop).result())
        """,
        "[1, 2] late 0 1",
    ),
    "alarms": (
        """
        def ring(number, frame): raise TimeoutError(number)
        signal.signal(signal.SIGALRM, ring)
        def spin():
            while True: pass
        for wait in (spin, lambda: time.sleep(30), threading.Event().wait, signal.pause):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            try: wait()
            except TimeoutError as error: print(error)
        signal.signal(signal.SIGALRM, lambda *_: print("rang"))
        print(signal.alarm(30), signal.alarm(1))
        time.sleep(1.2)
        os.kill(os.getpid(), signal.SIGALRM)
        """,
        "14 14 14 14 0 30 rang rang",
    ),
    "a pool's workers get copies": (
        """
        seen = []
        class Box: pass
        def remember(value): seen.append(value)
        def work(items):
            seen.append(items.pop())
            os.environ["CHANGED"] = "1"
            return seen, Box()
        if __name__ == "__main__":
            items = [1, 2]
            seen.append("parent")
            with multiprocessing.Pool(1, remember, ["worker"]) as pool:
                print(pool.apply(work, [items])[0], pool.map(abs, [-1, -2]), list(pool.imap(abs, [-3])))
            with ProcessPoolExecutor(1, initializer=remember, initargs=["worker"]) as pool:
                theirs, box = pool.submit(work, items).result()
                print(theirs, type(box) is Box, pool.submit(os.getpid).result() == os.getpid())
                print(type(pool.submit(lambda: 1).exception()).__name__, repr(pool.submit(work, []).exception()))
            print(items, seen, "CHANGED" in os.environ)
        """,
        "['worker', 2] [1, 2] [3] ['worker', 2] True False PicklingError IndexError('pop from empty list') "
        "[1, 2] ['parent'] False",
    ),
    "a pool's workers are replaced and killed": (
        """
        def slow():
            time.sleep(0.5)
            print("never")
        if __name__ == "__main__":
            pool = multiprocessing.Pool(1, maxtasksperchild=1)
            print(len({pool.apply(os.getpid) for _ in range(3)}))
            pool.close(), pool.join()
            with multiprocessing.Pool(2) as pool:
                try: pool.apply_async(slow).get(0.1)
                except multiprocessing.TimeoutError: print("late")
            time.sleep(0.6)
            with multiprocessing.pool.ThreadPool(2) as pool: print(pool.map(lambda n: -n, [1, 2]))
        """,
        "3 late [-1, -2]",
    ),
    "the order of the end": (
        """
        import atexit
        class Last:
            def __init__(self, name): self.name = name
            def __del__(self): print(self.name)
        a, b = Last("a"), Last("b")
        atexit.register(print, "atexit")
        start(lambda: (threading.main_thread().join(), print("thread")))
        """,
        "thread atexit a b",
    ),
}

STOPPED = {
    "inside a generator": """
        jobs = queue.Queue()
        def take():
            while True: yield jobs.get()
        start(lambda: next(take()))
        time.sleep(0.1)
        jobs.put(1)
    """,
    "every thread is waiting": "start(threading.Event().wait).join()",
    "cannot interrupt": """
        import re
        signal.signal(signal.SIGALRM, print)
        slow = re.compile("(a*)*b").match
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        slow("a" * 24)
        signal.alarm(0)
    """,
    "starts another pool": "print(multiprocessing.Pool(1).map(abs, [1]))",
    "worker exited": "if __name__ == '__main__': ProcessPoolExecutor().submit(os._exit, 0).result()",
    "cannot fork": "multiprocessing.get_context('fork').Pool()",
    "no other processes": "os.kill(os.getpid() + 1, 0)",
}


@pytest.mark.parametrize("case", SAME)
def test_it_prints_what_python3_prints(python_cell: Cell, case: str) -> None:
    source, printed = SAME[case]
    ran = script(python_cell, IMPORTS + dedent(source))
    assert (ran.stdout.split(), ran.stderr) == (printed.split(), "")


@pytest.mark.parametrize("reason", STOPPED)
def test_what_would_differ_stops_the_run(python_cell: Cell, reason: str) -> None:
    guarded = f"try: exec({dedent(STOPPED[reason])!r})\nexcept BaseException: print('caught')"
    ran = script(python_cell, IMPORTS + guarded, code=125)
    assert ran.stdout == "" and reason in ran.stderr


def test_an_error_in_a_thread_is_printed_and_the_rest_goes_on(python_cell: Cell) -> None:
    ran = script(python_cell, IMPORTS + "start(lambda: 1 / 0, name='other').join()\nprint('on')")
    assert ran.stdout == "on\n" and "_skillcell" not in ran.stderr
    assert ran.stderr.startswith("Exception in thread other:") and "ZeroDivisionError" in ran.stderr


def test_a_signal_with_no_handler_ends_the_script(python_cell: Cell) -> None:
    script(python_cell, IMPORTS + "signal.setitimer(signal.ITIMER_REAL, 0.01)\ntime.sleep(30)", code=128 + 14)
