"""Lets a thread pause in the middle of its calls, though a cell has only one stack.

A thread runs as a chain of generators, each a rewritten copy of a function that it has called. A
call that passes through C, such as to a class or a generator, runs as it is and cannot be paused.
"""

import contextvars
import functools
import inspect
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from types import BuiltinMethodType, CodeType, FunctionType, GeneratorType, MethodType
from typing import Any

from _skillcell import rewriting
from _skillcell.layout import ENGINE, LIB, is_shipped

type Steps = Generator[Any, None, Any]

# Of the shipped code, only what threads wait in is worth the cost of rewriting.
_WAITING_CODE = (
    *(f"{LIB}/{name}.py" for name in ("threading", "queue", "sched", "logging/handlers")),
    *(f"{LIB}/asyncio/{name}.py" for name in ("base_events", "runners")),
    *(f"{LIB}/multiprocessing/{name}" for name in ("pool.py", "dummy/")),
    f"{LIB}/concurrent/futures/",
    *(f"{ENGINE}{name}.py" for name in ("eventloop", "locks", "pausing", "pools", "threads")),
)
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_NOTHING = object()


@dataclass
class Turn:
    """The running thread's spell on the processor, by the real clock."""

    start: float = 0
    end: float = 0
    # The thread has sat in a call that cannot be paused, and must give way once that returns.
    overrun: bool = False


turn = Turn()

# By the `id` of the original code, which is held so that the `id` stays its own.
_rewritten: dict[int, tuple[CodeType, CodeType | None]] = {}
_step_codes: set[int] = set()
_by_hand: dict[object, Callable[..., object]] = {}


def version_of[F: Callable[..., Steps]](original: object) -> Callable[[F], F]:
    """Mark a generator as what a thread runs in place of `original`."""

    def register(version: F) -> F:
        _by_hand[original] = version
        _step_codes.add(id(version.__code__))
        return version

    return register


def is_step_code(code: CodeType) -> bool:
    return id(code) in _step_codes


def is_steps(value: object) -> bool:
    return type(value) is GeneratorType and id(value.gi_code) in _step_codes


def is_turn_over() -> bool:
    return time.monotonic() > turn.end


def _rewrite(code: CodeType) -> CodeType | None:
    shipped = is_shipped(code.co_filename)
    if code.co_flags & _RESUMABLE or (shipped and not code.co_filename.startswith(_WAITING_CODE)):
        return None
    before = time.monotonic()
    rewritten = rewriting.rewrite(code, _HOOKS, interruptible=not shipped)
    _step_codes.add(id(rewritten))
    # This is no work of the thread's, and must not change the order in which threads run.
    spent = time.monotonic() - before
    turn.start += spent
    turn.end += spent
    return rewritten


def _substitute_function(function: FunctionType) -> Callable[..., object]:
    if function in _by_hand:
        return _by_hand[function]
    code = function.__code__
    if id(code) not in _rewritten:
        _rewritten[id(code)] = code, _rewrite(code)
    rewritten = _rewritten[id(code)][1]
    if rewritten is None:
        return function
    return FunctionType(
        rewritten,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
        function.__kwdefaults__,
    )


def substitute(function: Any) -> Any:
    """A version of `function` that returns steps, or else `function` itself."""
    kind = type(function)
    if kind is FunctionType:
        return _substitute_function(function)
    if kind is BuiltinMethodType:
        if type(function.__self__) is contextvars.Context and function.__name__ == "run":
            return MethodType(_run_in_context, function.__self__)
        return _iter if function is iter else function
    if kind is MethodType:
        return MethodType(substitute(function.__func__), function.__self__)
    if kind is staticmethod:
        return substitute(function.__func__)
    if kind is functools.partial:
        return functools.partial(substitute(function.func), *function.args, **function.keywords)
    return _run_in_context if function is contextvars.Context.run else function


def _is_unfinished(result: object) -> bool:
    return turn.overrun or (type(result) is GeneratorType and id(result.gi_code) in _step_codes)


def _steps_of(result: object) -> object:
    return result if is_steps(result) else _give_way_before(result)


def _give_way_before(result: object) -> Steps:
    yield
    return result


@dataclass
class _Carried:
    error: StopIteration


def _outcome(result: object) -> object:
    if type(result) is _Carried:
        raise result.error
    return result


@version_of(contextvars.Context.run)
def _run_in_context(
    context: contextvars.Context, function: object, /, *args: object, **kwargs: object
) -> Steps:
    steps = substitute(_call)(function, args, kwargs)
    while True:
        try:
            wait = context.run(next, steps)
        except StopIteration as end:
            return end.value
        yield wait


def _call(function: Any, args: Any, kwargs: Any) -> object:
    return function(*args, **kwargs)


def begin(function: object) -> Steps:
    """The steps of a new thread. Each yields a wait, or `None` to give way."""
    return _run_in_context(contextvars.Context(), function)


class _UntilSentinel(Iterator[object]):
    """`iter(queue.get, None)`, with the call made ahead of the loop's step, where it can pause."""

    def __init__(self, function: Any, sentinel: object) -> None:
        self.function = function
        self.sentinel = sentinel
        self.item = _NOTHING

    def fetch(self) -> None:
        if self.item is _NOTHING:
            try:
                self.item = self.function()
            except StopIteration:
                self.item = self.sentinel

    def __next__(self) -> object:
        self.fetch()
        if self.item is self.sentinel or self.sentinel == self.item:
            raise StopIteration
        item, self.item = self.item, _NOTHING
        return item


def _iter(*args: Any) -> object:
    stock = iter(*args)
    return _UntilSentinel(*args) if len(args) == 2 else stock


def _prepare_item(iterator: object) -> None:
    if type(iterator) is _UntilSentinel:
        iterator.fetch()


_HOOKS = rewriting.Hooks(
    substitute, _is_unfinished, _steps_of, _outcome, _Carried, _prepare_item, is_turn_over
)
