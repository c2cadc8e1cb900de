"""Process pools, as thread pools whose workers have their own modules and are sent only copies."""

import concurrent.futures.process
import itertools
import multiprocessing
import multiprocessing.dummy
import multiprocessing.pool
import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from multiprocessing.reduction import ForkingPickler
from types import SimpleNamespace
from typing import Any

from _skillcell import locks, processes, scheduler, stopping
from _skillcell.patch import assign, returning

type Work = Callable[..., Any]

_StockPool: Any = multiprocessing.pool.Pool
_StockThreadPool: Any = multiprocessing.pool.ThreadPool
_WithTraceback = vars(concurrent.futures.process)["_ExceptionWithTraceback"]


def _pack(value: object) -> bytes:
    return bytes(ForkingPickler.dumps(value))


def _check_start(context: Any) -> None:
    processes.check_start((context or multiprocessing).get_start_method(allow_none=True))


def _become_worker(kind: str) -> None:
    main = sys.modules["__main__"]
    scheduler.move_to(processes.new_worker(kind))
    processes.import_main(main)


class _CopyingQueue:
    def __init__(self) -> None:
        self._packed: queue.Queue[bytes] = queue.Queue()

    def put(self, value: object) -> None:
        self._packed.put(_pack(value))

    def get(self) -> object:
        return pickle.loads(self._packed.get())


class _PoolWorker(multiprocessing.dummy.DummyProcess):
    def __init__(self, changes: queue.Queue[None], target: Work, args: tuple[Any, ...]) -> None:
        super().__init__()
        self._changes = changes
        self._work = target
        self._queues = args[:2]
        self._settings = _pack(args[2:])
        self._finished = False
        self._task: scheduler.Task | None = None

    def run(self) -> None:
        self._task = scheduler.current
        try:
            _become_worker("ForkServerPoolWorker")
            self._work(*self._queues, *pickle.loads(self._settings))
        except BaseException as error:
            # `python3` would replace it, and wait for ever for the work that it had taken.
            stopping.stop(f"a pool's worker ended with {error!r}")
        scheduler.move_to(processes.parent)
        # The pool may want another in its place, and looks as soon as it is told.
        self._finished = True
        self._changes.put(None)

    @property
    def exitcode(self) -> int | None:  # type: ignore[override]
        return 0 if self._finished else None

    def terminate(self) -> None:
        if self._task and self.is_alive():
            scheduler.discard(self._task)
            self._finished = True
            del vars(threading)["_active"][self.ident]
            vars(self)["_os_thread_handle"]._set_done()


class ThreadPool(_StockThreadPool):  # type: ignore[misc]
    def __init__(
        self, processes: int | None = None, initializer: Work | None = None, initargs: Any = ()
    ) -> None:
        context = SimpleNamespace(SimpleQueue=queue.Queue)
        _StockPool.__init__(self, processes, initializer, initargs, context=context)

    _get_sentinels = returning([])

    @staticmethod
    def _wait_for_updates(_sentinels: object, change_notifier: queue.Queue[None]) -> None:
        change_notifier.get()


class Pool(ThreadPool):
    _wrap_exception = True

    def __init__(
        self,
        processes: int | None = None,
        initializer: Work | None = None,
        initargs: Any = (),
        maxtasksperchild: int | None = None,
        context: Any = None,
    ) -> None:
        _check_start(context)
        changes: queue.Queue[None] = queue.Queue()
        self.Process = lambda _context, **options: _PoolWorker(changes, **options)
        context = SimpleNamespace(SimpleQueue=returning(changes))
        _StockPool.__init__(self, processes, initializer, initargs, maxtasksperchild, context)

    def _setup_queues(self) -> None:
        self._inqueue, self._outqueue = _CopyingQueue(), _CopyingQueue()
        self._quick_put, self._quick_get = self._inqueue.put, self._outqueue.get

    _help_stuff_finish = staticmethod(returning(None))


class ProcessPoolExecutor(ThreadPoolExecutor):
    def __init__(
        self,
        max_workers: int | None = None,
        mp_context: Any = None,
        initializer: Work | None = None,
        initargs: Iterable[object] = (),
        *,
        max_tasks_per_child: int | None = None,
    ) -> None:
        _check_start(mp_context)
        super().__init__(os.process_cpu_count() if max_workers is None else max_workers)
        self._setup = _pack((initializer, initargs))
        self._tasks_each = max_tasks_per_child
        self._workers = threading.local()

    def submit(self, fn: Work, /, *args: Any, **kwargs: Any) -> Future[Any]:
        try:
            packed = _pack((fn, args, kwargs))
        except Exception as error:
            return super().submit(_raise, error)
        return super().submit(self._call, packed)

    def _enter_worker(self) -> None:
        state = self._workers
        if "process" in vars(state) and next(state.tasks_done) != self._tasks_each:
            scheduler.move_to(state.process)
            return
        _become_worker("ForkServerProcess")
        state.process, state.tasks_done = scheduler.current.process, itertools.count(1)
        initializer, initargs = pickle.loads(self._setup)
        if initializer:
            initializer(*initargs)

    def _call(self, packed: bytes) -> object:
        home = scheduler.current.process
        try:
            self._enter_worker()
            function, args, kwargs = pickle.loads(packed)
        except BaseException as error:
            stopping.stop(f"a pool's worker ended with {error!r}")
        try:
            answer = _pack((function(*args, **kwargs), None))
        except BaseException as error:
            answer = _pack((None, _WithTraceback(error, error.__traceback__)))
        finally:
            scheduler.move_to(home)
        result, failure = pickle.loads(answer)
        if failure is not None:
            raise failure
        return result


def _raise(error: Exception) -> None:
    raise error


def install() -> None:
    processes.install()
    # What stands in for a built-in function, such as `time.sleep`, can be sent as that can.
    ForkingPickler.register(staticmethod, lambda method: (staticmethod, (method.__func__,)))
    assign(concurrent.futures, ProcessPoolExecutor=ProcessPoolExecutor)
    assign(concurrent.futures.process, ProcessPoolExecutor=ProcessPoolExecutor)
    assign(multiprocessing.pool, Pool=Pool, ThreadPool=ThreadPool)
    assign(multiprocessing.dummy, Lock=locks.Lock)
