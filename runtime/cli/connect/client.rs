//! Where each client keeps its settings and its own skills.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use crate::{
    base::text,
    catalog::{default_roots, walk},
};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Client {
    ClaudeCode,
    Codex,
    Opencode,
    Gemini,
    Vscode,
    Cursor,
}

/// Resolved paths.
pub(super) struct Folders {
    pub cwd: PathBuf,
    pub project: PathBuf,
    pub user: PathBuf,
}

impl Folders {
    pub fn codex(&self) -> PathBuf {
        absolute_variable("CODEX_HOME").unwrap_or_else(|| self.user.join(".codex"))
    }

    pub fn gemini(&self) -> PathBuf {
        absolute_variable("GEMINI_CLI_HOME").unwrap_or_else(|| self.user.clone()).join(".gemini")
    }

    pub fn opencode(&self) -> PathBuf {
        absolute_variable("XDG_CONFIG_HOME").unwrap_or_else(|| self.user.join(".config")).join("opencode")
    }

    /// What is set up there holds for every project below it.
    pub fn project_is_home(&self) -> bool {
        self.user.starts_with(&self.project)
    }

    /// A path as the user would type it here.
    pub fn shown(&self, path: &Path) -> String {
        match (path.strip_prefix(&self.cwd), path.strip_prefix(&self.user)) {
            (Ok(rest), _) if !self.project_is_home() => rest.display().to_string(),
            (_, Ok(rest)) => format!("~/{}", rest.display()),
            _ => path.display().to_string(),
        }
    }
}

pub(super) fn absolute_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

impl Client {
    /// The file of one project's servers.
    pub fn project_file(self, project: &Path) -> PathBuf {
        project.join(match self {
            Self::ClaudeCode => ".mcp.json",
            Self::Codex => ".codex/config.toml",
            Self::Opencode if project.join("opencode.jsonc").exists() => "opencode.jsonc",
            Self::Opencode => "opencode.json",
            Self::Gemini => ".gemini/settings.json",
            Self::Vscode => ".vscode/mcp.json",
            Self::Cursor => ".cursor/mcp.json",
        })
    }

    /// The folders whose `skills/` it loads by itself.
    fn skill_folders(self) -> &'static [&'static str] {
        match self {
            Self::ClaudeCode => &[".claude"],
            Self::Codex => &[".agents", ".codex", "/etc/codex"],
            Self::Opencode => &[".opencode", ".config/opencode", ".claude", ".agents"],
            Self::Gemini => &[".gemini", ".agents"],
            Self::Vscode => &[".github", ".claude", ".agents", ".copilot"],
            Self::Cursor => &[".cursor", ".agents", ".claude", ".codex"],
        }
    }

    pub fn loaded_by_itself(self, folders: &Folders) -> Vec<String> {
        let ours = default_roots(&folders.cwd, Some(&folders.user));
        let tops: BTreeSet<_> = ours.iter().filter_map(|root| root.path.parent()?.parent()).collect();
        let mut skills = Vec::new();
        for top in tops {
            for folder in self.skill_folders() {
                let Ok(root) = top.join(folder).join("skills").canonicalize() else { continue };
                let found = walk::walk_agents_root(&root);
                skills.extend(found.skills);
                // Unlike us, clients follow links.
                skills.extend(found.links.into_iter().filter(|link| link.join("SKILL.md").exists()));
            }
        }
        skills.iter().map(|folder| text::one_line(&folder.to_string_lossy())).collect()
    }
}
