"""Authority only narrows on the way down."""

import json
import random
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

import pytest
from conftest import Cell
from pipeline_support import (
    ALL_TOOLS,
    Answer,
    Json,
    Model,
    Request,
    ask,
    calls,
    delegate,
    model_server,  # noqa: F401
    pipeline,
    provider,
    says,
    tools_run,
    upstreams,
)

READ_ONLY = {"site__get_page", "vault__get_names", "vault__get_key"}
# For want of an annotation, by `_meta` and by the policy.
SENSITIVE = {"site__deploy", "vault__get_key", "site__publish"}
SKILLS = ("alpha", "beta", "gamma")


@pytest.fixture
def cell(cell: Cell) -> Cell:
    upstreams(cell)
    cell.write(cell.home / "policy.yaml", 'sensitive: ["*__publish"]')
    return cell


def nest(cell: Cell, levels: list[Json], last: Json, name: str = "level", **keys: object) -> None:
    """The pipelines `level0`, `level1`…, each delegating to the next with these keys."""
    for depth, level in enumerate(levels):
        pipeline(cell, f"{name}{depth}", delegate(f"{name}{depth + 1}", **level), **keys)
    pipeline(cell, f"{name}{len(levels)}", last, **keys)


ANY = {"tools": ["*"]}


@pytest.mark.parametrize(
    ("levels", "tool", "refuser"),
    [
        ([], "site__deploy", None),
        ([{"tools": ["edit"]}], "site__edit", None),
        ([{"tools": ["edit"]}], "site__get_page", "step 1 of `level0`"),
        ([{"tools": []}], "site__get_page", "step 1 of `level0`"),
        ([{"tools": ["level2", "get_page"]}, {"tools": ["edit"]}], "site__edit", "step 1 of `level0`"),
        ([ANY, {"tools": ["get_*"]}], "site__edit", "step 1 of `level1`"),
        # With no list, only the parent's read-only tools.
        ([{}], "site__get_page", None),
        ([{}], "site__edit", "step 1 of `level0`"),
        ([{"tools": ["level2", "site__*"]}, {}], "vault__get_names", "step 1 of `level0`"),
        # A sensitive tool has to be named at every level.
        ([ANY], "site__edit", None),
        *[([ANY], tool, "step 1 of `level0`") for tool in sorted(SENSITIVE)],
        *[([{"tools": [tool]}], tool, None) for tool in sorted(SENSITIVE)],
        ([{"tools": ["site__deplo*"]}], "site__deploy", "step 1 of `level0`"),
        ([{}], "vault__get_key", "step 1 of `level0`"),
        ([ANY, {"tools": ["deploy"]}], "site__deploy", "step 1 of `level0`"),
        ([{"tools": ["*", "deploy"]}, ANY], "site__deploy", "step 1 of `level1`"),
        ([{"tools": ["*", "deploy"]}, {"tools": ["deploy"]}], "site__deploy", None),
        # A provider's lists hold for all that is below it.
        ([{**ANY, "provider": "open"}], "vault__tidy", None),
        ([{**ANY, "provider": "site-only"}], "site__edit", None),
        ([{**ANY, "provider": "site-only"}, {**ANY, "provider": "open"}], "vault__tidy", "the provider `site-only`"),
        ([{**ANY, "provider": "getter"}, {**ANY, "provider": "open"}], "site__get_page", None),
        ([{**ANY, "provider": "getter"}, {**ANY, "provider": "open"}], "site__edit", "the provider `getter`"),
    ],
)
def test_what_a_delegate_may_call(cell: Cell, levels: list[Json], tool: str, refuser: str | None) -> None:
    provider(cell, "open")
    provider(cell, "site-only", mcp_servers=["site"])
    provider(cell, "getter", tools=["get_*", "pipeline__*"])
    nest(cell, levels, delegate(tool, args={"n": 1}))
    outcome = cell.run("run", "level0", "--json", code=3 if refuser else 0).json
    assert tools_run(cell) == ([] if refuser else [tool])
    if refuser:
        assert f"may not call `{tool}`: its caller, {refuser}, does not hand it down" in outcome["error"]["message"]
    else:
        assert outcome["data"]["got"] == {"n": 1}


def test_no_list_overrides_the_policy(cell: Cell) -> None:
    cell.write(cell.home / "policy.yaml", "deny: {tools: [site__edit]}")
    nest(cell, [{"tools": ["site__edit"]}], delegate("site__edit"))
    assert "the policy denies it" in cell.run("run", "level0", code=3).stderr
    assert tools_run(cell) == []


def test_a_pipeline_that_calls_itself_read_only_is_held_to_it(cell: Cell) -> None:
    nest(cell, [{"tools": ["edit"]}], delegate("site__edit"), read_only=True)
    assert "may not call `site__edit`" in cell.run("run", "level0", code=3).stderr
    assert tools_run(cell) == []


def test_a_skill_s_composite_is_a_delegate_like_any_other(cell: Cell) -> None:
    skill = cell.skill(cell.user / ".agents/skills/editor")
    manifest = "composites: [{name: fix, description: Fix., calls: {a: {tool: site__edit, required: true}}}]"
    cell.write(skill / "skillcell.yaml", manifest)
    for tools, flags, expected in [
        (["edit"], ["--tool", "site__*"], ["site__edit"]),
        (["get_page"], ["--tool", "site__*"], []),
        (["edit"], [], []),
    ]:
        pipeline(cell, "top", delegate("fix", tools=tools))
        cell.run("run", "top", *flags, code=0 if expected else 3)
        assert tools_run(cell) == expected


@dataclass
class Rules:
    """The manual's rules, over sets."""

    providers: dict[str, Json]
    tools: set[str]
    provider: str = ""
    # Each skill's name, and the provider whose copy it is.
    skills: dict[str, str] | None = None
    offers: bool = False

    def keep(self, patterns: list[str]) -> None:
        def names(pattern: str, tool: str) -> bool:
            full = pattern if "__" in pattern else f"*__{pattern}"
            return fnmatchcase(tool, full) and not ("*" in pattern and tool in SENSITIVE)

        self.tools = {tool for tool in self.tools if any(names(pattern, tool) for pattern in patterns)}

    def enter(self, step: Json, delegates: bool) -> None:
        self.provider = step.get("provider", self.provider)
        policy = self.providers[self.provider]
        if "tools" in policy:
            self.keep(policy["tools"])
        if "mcp_servers" in policy:
            self.tools = {tool for tool in self.tools if tool.split("__")[0] in policy["mcp_servers"]}
        if "tools" in step:
            self.keep(step["tools"])
        elif delegates:
            self.tools &= READ_ONLY - SENSITIVE
        self.offers = "tools" in step or (self.offers and not delegates)
        default = None if delegates or self.skills is not None else policy["default_skills"]
        if (names := step.get("skills", default)) is not None:
            held = {name: self.provider for name in SKILLS} if self.skills is None else self.skills
            self.skills = {name: whose for name, whose in held.items() if name in names or "*" in names}


def random_keys(chance: random.Random, **choices: list[str]) -> Json:
    """Mostly long lists, so that something is left several levels down."""
    return {
        key: [value for value in values if chance.random() < 0.7]
        for key, values in choices.items()
        if chance.random() < 0.7
    }


def random_step(chance: random.Random, providers: list[str]) -> Json:
    tools = [*ALL_TOOLS, "edit", "deploy", *chance.sample(["*", "site__*", "get_*", "*__*e*"], 1)]
    step = random_keys(chance, tools=tools, skills=["*"] if chance.random() < 0.3 else list(SKILLS))
    return step | ({"provider": chance.choice(providers)} if chance.random() < 0.5 else {})


def random_chain(cell: Cell, chance: random.Random, name: str, providers: dict[str, Json]) -> Rules | None:
    """Write nested pipelines that end in the prompt `name`. Gives what holds there, or None if it is out of reach."""
    *levels, last = steps = [random_step(chance, list(providers)) for _ in range(chance.randint(2, 5))]
    levels[0].setdefault("provider", "p")
    rules = Rules(providers, set(ALL_TOOLS))
    for step in steps:
        rules.enter(step, delegates=step is not last)
    for level in levels:
        level.get("tools", []).append("pipeline__*")
    nest(cell, levels, ask(name, **last), name=f"{name}-")
    # A delegation with no list hands down only what is read-only, and these pipelines are not.
    return rules if all("tools" in level for level in levels[:-1]) else None


@pytest.mark.parametrize("seed", range(15))
def test_no_nesting_widens_authority(cell: Cell, model: Model, seed: int) -> None:
    """At the bottom of each random chain, a model tries every tool there is."""
    chance, providers = random.Random(seed), {}
    for name in ("p", "q", "r"):
        keys = random_keys(chance, tools=[*ALL_TOOLS, "get_*", "site__*"], mcp_servers=["site", "site", "vault"])
        keys.get("tools", []).append("pipeline__*")
        providers[name] = keys | {"default_skills": chance.sample(SKILLS, 2)}
        model.provide(cell, name, SKILLS, model=name, **providers[name])
    chains = {f"chain{number}": random_chain(cell, chance, f"chain{number}", providers) for number in range(20)}
    ran: dict[str, set[str]] = {}

    def greedy(request: Request) -> Answer:
        messages = request.json["messages"]
        if messages[-1]["role"] == "user":
            return calls(*ALL_TOOLS)
        ran[next(message["content"] for message in messages if message["role"] == "user")] = set(tools_run(cell))
        return says("Done.")

    model.answers = [greedy]
    for name in [name for name, rules in chains.items() if not rules][:2]:
        assert "does not hand it down" in cell.run("run", f"{name}-0", code=3).stderr
    assert model.requests == []

    # One run for all the others, so that what one step holds is also seen not to reach the next.
    reachable = {name: rules for name, rules in chains.items() if rules}
    firsts = [json.loads((cell.home / f"pipelines/{name}-0.yaml").read_text())["steps"][0] for name in reachable]
    pipeline(cell, "top", *firsts)
    cell.run("run", "top")
    for (name, rules), request in zip(reachable.items(), model.requests[::2], strict=True):
        allowed = rules.tools if rules.offers else set()
        assert (request.offered & set(ALL_TOOLS), ran[name]) == (allowed, allowed), name
        assert request.json["model"] == rules.provider
        context = request.json["messages"][0]["content"]
        assert re.findall(r"(?m)^(\w+) of (\w)\.$", context) == list((rules.skills or {}).items()), name
