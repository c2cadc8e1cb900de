"""As much of three model APIs as it takes to call a tool and to read its result."""

import json
from dataclasses import dataclass
from typing import Any, Protocol

Json = dict[str, Any]


@dataclass
class Call:
    name: str
    # Text is the input of a tool that takes no JSON.
    input: Json | str
    namespace: str | None = None


class Api(Protocol):
    def is_turn(self, path: str, request: Json) -> bool:
        """Whether a request is part of the conversation, and not one for a title or a count of tokens."""

    def answer(self, turn: int, call: Call | None) -> str:
        """The event stream that makes this call, or that ends the conversation."""

    def last_result(self, request: Json) -> str:
        """The text that the latest call gave."""

    def schemas(self, request: Json) -> dict[str, Json]:
        """The input schema of each tool on offer, by the tool's full name."""


def visible_text(value: Any) -> str:
    """All the text in a request that a model would read. The APIs hold back a tool that is marked `defer_loading`."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n".join(visible_text(item) for item in value)
    if isinstance(value, dict) and not value.get("defer_loading"):
        return visible_text(list(value.values()))
    return ""


def named_events(events: list[Json]) -> str:
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def joined(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content)


class Anthropic:
    def is_turn(self, path: str, request: Json) -> bool:
        return path.split("?")[0].endswith("/messages") and bool(request.get("tools"))

    def answer(self, turn: int, call: Call | None) -> str:
        block: Json = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": "Done."}
        if call:
            block = {"type": "tool_use", "id": f"toolu_{turn}", "name": call.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call.input)}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": "mock", "content": []}
        return named_events(
            [
                {"type": "message_start", "message": {**message, "usage": usage}},
                {"type": "content_block_start", "index": 0, "content_block": block},
                {"type": "content_block_delta", "index": 0, "delta": delta},
                {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
                {"type": "message_stop"},
            ]
        )

    def last_result(self, request: Json) -> str:
        contents = [message["content"] for message in request["messages"] if isinstance(message["content"], list)]
        results = [block for content in contents for block in content if block["type"] == "tool_result"]
        return joined(results[-1]["content"])

    def schemas(self, request: Json) -> dict[str, Json]:
        return {tool["name"]: tool["input_schema"] for tool in request["tools"] if "input_schema" in tool}


class OpenAi:
    def is_turn(self, path: str, request: Json) -> bool:
        return path.endswith("/responses")

    def answer(self, turn: int, call: Call | None) -> str:
        item: Json
        if call is None:
            content = [{"type": "output_text", "text": "Done."}]
            item = {"type": "message", "id": f"msg_{turn}", "role": "assistant", "content": content}
        elif isinstance(call.input, str):
            item = {"type": "custom_tool_call", "call_id": f"call_{turn}", "name": call.name, "input": call.input}
        else:
            item = {"type": "function_call", "call_id": f"call_{turn}", "name": call.name}
            item |= {"namespace": call.namespace, "arguments": json.dumps(call.input)}
        response = {"id": f"resp_{turn}"}
        return named_events(
            [
                {"type": "response.created", "response": response},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": response},
            ]
        )

    def last_result(self, request: Json) -> str:
        results = [item for item in request["input"] if item.get("type", "").endswith("_call_output")]
        return joined(results[-1]["output"])

    def schemas(self, request: Json) -> dict[str, Json]:
        namespaces = [tool for tool in request["tools"] if tool["type"] == "namespace"]
        return {
            f"{namespace['name']}__{tool['name']}": tool["parameters"]
            for namespace in namespaces
            for tool in namespace["tools"]
        }


class Google:
    def is_turn(self, path: str, request: Json) -> bool:
        return ":streamGenerateContent" in path

    def answer(self, turn: int, call: Call | None) -> str:
        part: Json = {"functionCall": {"name": call.name, "args": call.input}} if call else {"text": "Done."}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
        return f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}\n\n"

    def last_result(self, request: Json) -> str:
        parts = [part for content in request["contents"] for part in content["parts"]]
        results = [part["functionResponse"] for part in parts if "functionResponse" in part]
        return visible_text(results[-1]["response"])

    def schemas(self, request: Json) -> dict[str, Json]:
        tools = [tool for group in request["tools"] for tool in group["functionDeclarations"]]
        return {tool["name"]: tool.get("parametersJsonSchema", {}) for tool in tools}
