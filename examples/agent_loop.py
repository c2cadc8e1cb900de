"""An agent with skills, on any OpenAI-compatible API: `python agent_loop.py MODEL TASK`. It may read this folder."""

import sys
from typing import Any

from openai import OpenAI

from skillcell import Host

MAX_ROUNDS = 20
model, task = sys.argv[1:]
client = OpenAI()

with Host(read=["."]) as host:
    session = host.session("agent")
    tools: list[Any] = [{"type": "function", "function": tool} for tool in session.model_tools()]
    messages: list[Any] = [{"role": "user", "content": task}]
    for _ in range(MAX_ROUNDS):
        message = client.chat.completions.create(model=model, messages=messages, tools=tools).choices[0].message
        if not message.tool_calls:
            print(message.content)
            break
        messages.append(message)
        for call in message.tool_calls:
            if call.type == "function":
                text = session.answer(call.function.name, call.function.arguments)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": text})
    else:
        sys.exit(f"no answer after {MAX_ROUNDS} rounds")
