//! The agents whose habits decide what reaches their model.

use rmcp::{RoleServer, service::RequestContext};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Client {
    ClaudeCode,
    Codex,
    OpenCode,
    Gemini,
    /// Cursor, VS Code or an embedder's own loop, none of which has a habit that we know of.
    Plain,
    /// An agent that we do not know, or a program.
    Other,
}

impl Client {
    /// From revision 2026-07-28 on, a client names itself in each request.
    pub fn of(context: &RequestContext<RoleServer>) -> Self {
        if let Some(info) = context.meta.client_info() {
            return Self::named(&info.name);
        }
        context.peer.peer_info().map_or(Self::Other, |greeting| Self::named(&greeting.client_info.name))
    }

    fn named(name: &str) -> Self {
        let starts = [
            ("claude-code", Self::ClaudeCode),
            ("codex", Self::Codex),
            ("opencode", Self::OpenCode),
            ("gemini-cli", Self::Gemini),
            ("cursor", Self::Plain),
            ("Visual Studio Code", Self::Plain),
        ];
        starts.iter().find(|(start, _)| name.starts_with(start)).map_or(Self::Other, |(_, client)| *client)
    }

    /// Whether a model reads its results. Given `structuredContent`, some agents drop the text beside it, and others
    /// show both.
    pub fn is_agent(self) -> bool {
        self != Self::Other
    }
}
