"""Use Agent Skills that you do not trust.

with Host(read=["/srv/docs"]) as host:
    session = host.session("ada", within="/srv/docs/ada")
    outline = session.call("outline", {"path": "intro.md"}).data
"""

from ._hosts import AsyncHost, AsyncSession, Host, Session
from ._values import (
    Activation,
    Answer,
    Change,
    Denial,
    ExecOutcome,
    Match,
    ModelTool,
    Outcome,
    PastCall,
    Question,
    SkillcellError,
    Tool,
    ToolError,
    Undone,
)

__all__ = [
    "Activation",
    "Answer",
    "AsyncHost",
    "AsyncSession",
    "Change",
    "Denial",
    "ExecOutcome",
    "Host",
    "Match",
    "ModelTool",
    "Outcome",
    "PastCall",
    "Question",
    "Session",
    "SkillcellError",
    "Tool",
    "ToolError",
    "Undone",
]
