"""The real agents: how each is pointed at the mock model, started without a terminal, and made to call a tool."""

import json
import platform
import re
from abc import ABC, abstractmethod
from pathlib import Path

from agent_apis import Anthropic, Api, Call, Google, Json, OpenAi, joined
from agent_relay import MODEL_URL
from conftest import NODE_MODULES, Cell

PLATFORM = "linux-arm64" if platform.machine() == "aarch64" else "linux-x64"


class Client(ABC):
    """An agent as it is before `connect`. It is told to approve our tools and its own shell, as a user would."""

    # What `skillcell connect` calls it.
    name: str
    api: Api
    # What it puts before the names of our tools.
    prefix: str
    # What it says when one of its rules stops a command.
    refusal: str

    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.env = {"HOME": str(cell.user), "SKILLCELL_HOME": str(cell.home)}
        self.configure()

    @abstractmethod
    def configure(self) -> None: ...

    @abstractmethod
    def command(self, prompt: str) -> list[str]: ...

    @abstractmethod
    def shell_call(self, command: str) -> Call: ...

    def slash_command(self, skill: str, words: str) -> list[str]:
        raise NotImplementedError(f"{self.name} makes no commands of a server's prompts")

    def connect(self, *flags: object) -> None:
        self.cell.run("connect", self.name, "--apply", *flags)

    def tool_call(self, tool: str, arguments: Json) -> Call:
        return Call(self.prefix + tool, arguments)

    def unwrap(self, result: str) -> str:
        """One of our results without what the client puts around it."""
        return result


class ClaudeCode(Client):
    name = "claude-code"
    api = Anthropic()
    prefix = "mcp__skillcell__"
    refusal = "has been denied"

    def configure(self) -> None:
        self.env |= {
            "ANTHROPIC_BASE_URL": MODEL_URL,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def command(self, prompt: str) -> list[str]:
        program = NODE_MODULES / f"@anthropic-ai/claude-code-{PLATFORM}/claude"
        return [str(program), "--print", prompt, "--allowedTools=mcp__skillcell,Bash"]

    def slash_command(self, skill: str, words: str) -> list[str]:
        return self.command(f"/mcp__skillcell__{skill} {words}")

    def shell_call(self, command: str) -> Call:
        return Call("Bash", {"command": command})


class Codex(Client):
    """With a model that calls tools directly. Codex defers tools only for a model that it knows."""

    name = "codex"
    api = OpenAi()
    prefix = "mcp__skillcell__"
    refusal = "Only the user runs this."
    model = "gpt-5.5"

    def configure(self) -> None:
        settings = f"""\
model = "{self.model}"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false }}
model_providers.mock = {{ name = "mock", base_url = "{MODEL_URL}/v1", env_key = "MOCK_KEY", wire_api = "responses" }}
"""
        self.cell.write(self.cell.user / ".codex/config.toml", settings)
        self.env["MOCK_KEY"] = "dummy"

    def trust(self, project: Path) -> None:
        with (self.cell.user / ".codex/config.toml").open("a") as settings:
            settings.write(f'\n[projects."{project}"]\ntrust_level = "trusted"\n')

    def command(self, prompt: str) -> list[str]:
        approve = 'mcp_servers.skillcell.default_tools_approval_mode="approve"'
        # Without a sandbox of its own, only a rule can be what stops a command.
        flags = ["--sandbox", "danger-full-access", "--skip-git-repo-check", "--config", approve]
        return ["node", str(NODE_MODULES / "@openai/codex/bin/codex.js"), "exec", *flags, prompt]

    def tool_call(self, tool: str, arguments: Json) -> Call:
        return Call(tool, arguments, namespace="mcp__skillcell")

    def shell_call(self, command: str) -> Call:
        return Call("exec_command", {"cmd": command})

    def unwrap(self, result: str) -> str:
        return result.partition("Output:\n")[2]


class CodexInCodeMode(Codex):
    """With a model that calls tools from JavaScript."""

    model = "gpt-6.3-astra"

    def tool_call(self, tool: str, arguments: Json) -> Call:
        function = self.prefix + tool.replace("-", "_")
        return Call("exec", f"text(await tools.{function}({json.dumps(arguments)}))")

    def shell_call(self, command: str) -> Call:
        return Call("exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}))")

    def unwrap(self, result: str) -> str:
        printed = json.loads(super().unwrap(result))
        assert set(printed) <= {"content", "isError"}, "the model would read more than the text"
        return joined(printed["content"])


class OpenCode(Client):
    name = "opencode"
    api = Anthropic()
    prefix = "skillcell_"
    refusal = "a rule which prevents you from using this specific tool call"

    def configure(self, **more: object) -> None:
        settings = {
            "model": "anthropic/claude-sonnet-4-5",
            "enabled_providers": ["anthropic"],
            "provider": {"anthropic": {"options": {"baseURL": f"{MODEL_URL}/v1", "apiKey": "dummy"}}},
            "share": "disabled",
            "snapshot": False,
            **more,
        }
        self.cell.write(self.cell.user / ".config/opencode/opencode.json", json.dumps(settings))
        for download in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
            self.env[f"OPENCODE_DISABLE_{download}"] = "1"
        self.env["npm_config_offline"] = "true"

    def command(self, prompt: str) -> list[str]:
        return [str(NODE_MODULES / f"opencode-{PLATFORM}/bin/opencode"), "run", "--title", "test", prompt]

    def slash_command(self, skill: str, words: str) -> list[str]:
        # It would put quotes around an argument that has a space in it.
        first, *rest = words.split()
        return [*self.command(first), *rest, "--command", f"skillcell:{skill}"]

    def shell_call(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Run a command"})


class Gemini(Client):
    name = "gemini"
    api = Google()
    prefix = "mcp_skillcell_"
    refusal = "denied by policy"

    def configure(self) -> None:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        self.cell.write(self.cell.user / ".gemini/settings.json", json.dumps(settings))
        self.env |= {
            "GOOGLE_GEMINI_BASE_URL": MODEL_URL,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def command(self, prompt: str) -> list[str]:
        program = NODE_MODULES / "@google/gemini-cli/bundle/gemini.js"
        return ["node", str(program), "--model", "gemini-2.5-pro", "--approval-mode", "yolo", "--prompt", prompt]

    def slash_command(self, skill: str, words: str) -> list[str]:
        return self.command(f"/{skill} {words}")

    def shell_call(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def unwrap(self, result: str) -> str:
        if result.startswith("MCP tool "):
            [failure] = json.loads(result.partition(" with response: ")[2])
            response = failure["functionResponse"]["response"]
            assert "content" in response, f"Gemini CLI refused our result: {response}"
            return joined(response["content"])
        return "\n".join(re.findall(r"<untrusted_context>\n(.*?)\n</untrusted_context>", result, re.DOTALL))


CLIENTS: list[type[Client]] = [ClaudeCode, Codex, CodexInCodeMode, OpenCode, Gemini]
