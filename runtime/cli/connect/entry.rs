//! The entry that tells a client how to start the server.

use std::{collections::BTreeSet, path::PathBuf};

use serde_json::json;

use crate::{
    Cause, Error, Result,
    cli::connect::{
        client::Client,
        edit::{Action, Change, Content, Edit},
    },
};

/// The variables that say where skillcell's folders are. Some clients pass a server none of them.
pub(super) const FOLDER_VARIABLES: [&str; 4] = ["SKILLCELL_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"];

pub(super) struct Entry {
    pub program: String,
    /// What follows `serve`.
    pub flags: Vec<String>,
    /// Of [`FOLDER_VARIABLES`], those that count, with their values.
    pub folders: Vec<(&'static str, String)>,
    /// The variables that the policy and the flags name. Their values are never written.
    pub passed_on: BTreeSet<String>,
}

impl Entry {
    pub fn edit(&self, client: Client, file: PathBuf) -> Result<Edit> {
        self.check_stays_text(client)?;
        let (servers, environment) = match client {
            Client::Codex => ("mcp_servers", "env"),
            Client::Opencode => ("mcp", "environment"),
            Client::Vscode => ("servers", "env"),
            Client::ClaudeCode | Client::Gemini | Client::Cursor => ("mcpServers", "env"),
        };
        let mut changes = Vec::new();
        let mut change =
            |keys: &[&str], action| changes.push(Change::new(&[&[servers, "skillcell"], keys].concat(), action));
        let args = [&["serve".to_owned()], &self.flags[..]].concat();
        if client == Client::Opencode {
            change(&["type"], Action::Set("local".into()));
            change(&["command"], Action::Set([vec![self.program.clone()], args].concat().into()));
            change(&["enabled"], Action::Set(true.into()));
        } else {
            if client == Client::Vscode {
                change(&["type"], Action::Set("stdio".into()));
            }
            change(&["command"], Action::Set(json!(self.program)));
            change(&["args"], Action::Set(args.into()));
        }
        if client == Client::Codex {
            // Otherwise its model sees no tool of ours, and so no skill, until it searches for one.
            change(&["omit_tools_from"], Action::AddToList("deferred".into()));
        }
        for name in FOLDER_VARIABLES {
            let value = self.folders.iter().find(|(own, _)| *own == name);
            change(&[environment, name], value.map_or(Action::Remove, |(_, value)| Action::Set(json!(value))));
        }
        for name in &self.passed_on {
            match client {
                Client::Codex => change(&["env_vars"], Action::AddToList(json!(name))),
                Client::Gemini => change(&[environment, name], Action::SetIfMissing(json!(format!("${{{name}:-}}")))),
                Client::Vscode | Client::Cursor => {
                    change(&[environment, name], Action::SetIfMissing(json!(format!("${{env:{name}}}"))));
                }
                Client::ClaudeCode | Client::Opencode => {}
            }
        }
        let content = if client == Client::Codex { Content::Toml(changes) } else { Content::Json(changes) };
        Ok(Edit { file, content })
    }

    /// Clients fill variables and files into an entry, most with no way to escape them.
    fn check_stays_text(&self, client: Client) -> Result<()> {
        let signs: &[&str] = match client {
            Client::Codex => &[],
            Client::Opencode => &["{env:", "{file:"],
            Client::Gemini => &["$"],
            Client::ClaudeCode | Client::Vscode | Client::Cursor => &["${"],
        };
        let words = [&self.program].into_iter().chain(&self.flags).chain(self.folders.iter().map(|(_, value)| value));
        for word in words {
            if let Some(sign) = signs.iter().find(|sign| word.contains(**sign)) {
                return Err(Error::invalid(
                    Cause::Usage,
                    format!("this client would take `{sign}` in {word} for a variable"),
                )
                .hint("rename that folder, or grant it with `skillcell allow` instead"));
            }
        }
        Ok(())
    }
}
