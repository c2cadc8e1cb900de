"""Turns a function's code into that of a generator, which does the same work but can be paused.

In outline, `result = function(x)` becomes

    result = substitute(function)(x)
    if is_unfinished(result):
        result = outcome((yield from steps_of(result)))

and each turn of a loop may end with `if is_turn_over(): yield`.
"""

import inspect
from collections.abc import Callable
from types import CodeType
from typing import Any, NamedTuple

from _skillcell.assembler import Handler, Instruction, assemble, disassemble

# How far down the stack the function lies, beyond the number of its arguments.
_CALLS = {"CALL": 2, "CALL_KW": 3, "CALL_FUNCTION_EX": 4}
_EXTRA_STACK = 6
_AFTER_YIELD, _AFTER_YIELD_FROM = 1, 2


class Hooks(NamedTuple):
    """What rewritten code calls."""

    substitute: Callable[[Any], object]
    is_unfinished: Callable[[Any], bool]
    steps_of: Callable[[Any], object]
    outcome: Callable[[Any], object]
    # Wraps a `StopIteration` for `outcome` to raise, since it cannot pass through a generator.
    carry: Callable[[StopIteration], object]
    # Is given the iterator of a `for` loop before each item is taken.
    prepare_item: Callable[[Any], None]
    is_turn_over: Callable[[], bool]


class _Rewriter:
    def __init__(self, code: CodeType, hooks: Hooks, interruptible: bool) -> None:
        self.code = code
        self.hooks = hooks
        self.interruptible = interruptible
        self.added = (None, StopIteration, *hooks)

    def load(self, value: object) -> Instruction:
        return Instruction("LOAD_CONST", len(self.code.co_consts) + self.added.index(value))

    def ask(self, hook: object, depth: int = 1) -> list[Instruction]:
        """Push what `hook` says of the value that lies `depth` down the stack."""
        copy = Instruction("COPY", depth + 2)
        return [self.load(hook), Instruction("PUSH_NULL"), copy, Instruction("CALL", 1)]

    def replace(self, hook: object, depth: int = 1) -> list[Instruction]:
        """Put the answer in that value's place."""
        return [*self.ask(hook, depth), Instruction("SWAP", depth + 1), Instruction("POP_TOP")]

    def call(self, call: Instruction) -> list[Instruction]:
        sent, done = Instruction("END_SEND"), Instruction("NOP")
        send = Instruction("SEND", target=sent)
        return [
            *self.replace(self.hooks.substitute, call.argument + _CALLS[call.name]),
            call,
            *self.ask(self.hooks.is_unfinished),
            Instruction("POP_JUMP_IF_FALSE", target=done),
            *self.replace(self.hooks.steps_of),
            self.load(None),
            send,
            Instruction("YIELD_VALUE", 1),
            Instruction("RESUME", _AFTER_YIELD_FROM),
            Instruction("JUMP_BACKWARD_NO_INTERRUPT", target=send),
            sent,
            *self.replace(self.hooks.outcome),
            done,
        ]

    def loop_start(self, next_item: Instruction) -> list[Instruction]:
        *arguments, call = self.ask(self.hooks.prepare_item)
        return [*arguments, *self.call(call), Instruction("POP_TOP"), next_item]

    def loop_end(self, jump: Instruction) -> list[Instruction]:
        return [
            self.load(self.hooks.is_turn_over),
            Instruction("PUSH_NULL"),
            Instruction("CALL", 0),
            Instruction("POP_JUMP_IF_FALSE", target=jump),
            self.load(None),
            Instruction("YIELD_VALUE"),
            Instruction("RESUME", _AFTER_YIELD),
            Instruction("POP_TOP"),
            jump,
        ]

    def last_handler(self) -> list[Instruction]:
        reraise = Instruction("RERAISE")
        return [
            self.load(StopIteration),
            Instruction("CHECK_EXC_MATCH"),
            Instruction("POP_JUMP_IF_FALSE", target=reraise),
            *self.replace(self.hooks.carry),
            Instruction("RETURN_VALUE"),
            reraise,
        ]

    def expand(self, old: Instruction) -> list[Instruction]:
        new = Instruction(old.name, old.argument, old.target)
        if old.name in _CALLS:
            return self.call(new)
        if old.name == "FOR_ITER" and "iter" in self.code.co_names:
            return self.loop_start(new)
        if old.name == "JUMP_BACKWARD" and self.interruptible:
            return self.loop_end(new)
        return [new]

    def rewrite(self) -> CodeType:
        old = disassemble(self.code)
        start = [each.name for each in old].index("RESUME")
        opening = [*old[:start], Instruction("RETURN_GENERATOR"), Instruction("POP_TOP")]
        closing = self.last_handler()
        body = []
        for each in old[start:]:
            first, *rest = self.expand(each)
            # Jumps and handlers lead to the old instruction, so it becomes the first of the new.
            each.name, each.argument, each.target = first.name, first.argument, first.target
            each.handler = each.handler or Handler(closing[0], 0, pushes_offset=False)
            for added in rest:
                added.handler, added.positions = each.handler, each.positions
            body += [each, *rest]
        generator = self.code.replace(
            co_consts=self.code.co_consts + self.added,
            co_flags=self.code.co_flags | inspect.CO_GENERATOR,
            co_stacksize=self.code.co_stacksize + _EXTRA_STACK,
        )
        return assemble(opening + body + closing, generator)


def rewrite(code: CodeType, hooks: Hooks, *, interruptible: bool) -> CodeType:
    return _Rewriter(code, hooks, interruptible).rewrite()
