//! Which of a source's skill folders are wanted.

use std::collections::BTreeSet;

use crate::{
    InstallSource,
    bundle::SKILL_FILES,
    install::tree::{self, Tree, inside},
};

/// In a skill, what lies in these is its own material.
const SAMPLES: [&str; 9] =
    ["assets", "references", "templates", "template", "examples", "example", "tests", "test", "fixtures"];

impl InstallSource {
    /// Of a commit or an archive. `top` is the source's path, tidied.
    pub(super) fn choose_in(&self, tree: &dyn Tree, top: &str) -> Vec<String> {
        let (all, root) = (tree::skill_folders(tree), tree.wrapper().unwrap_or_default());
        let top = match top {
            "" => root.to_owned(),
            // The user has the repository in mind, and not the folder that its archive adds.
            _ if !root.is_empty() && !tree::has(tree, top) => format!("{root}/{top}"),
            _ => top.to_owned(),
        };
        if self.page.is_none() || !tree::has(tree, &top) {
            return self.choose(&all, &top, root);
        }
        // A page may show a file, or a folder inside a skill.
        let (folder, name) = top.rsplit_once('/').unwrap_or(("", &top));
        if SKILL_FILES.contains(&name) {
            return vec![folder.into()];
        }
        let is_file = tree.entries().iter().any(|entry| entry.path == top);
        let shown = if is_file { folder } else { &top };
        let around = all.iter().find(|skill| !skill.is_empty() && inside(skill, shown).is_some());
        match self.choose(&all, around.map_or(shown, String::as_str), root) {
            none if none.is_empty() && all.contains("") => vec![String::new()],
            chosen => chosen,
        }
    }

    /// Those at or below `top` that lie in no other. A skill that is the whole of the source, at `root`, hides only samples.
    pub(super) fn choose(&self, all: &BTreeSet<String>, top: &str, root: &str) -> Vec<String> {
        let is_seen = |folder: &str| folder == top || inside(top, folder).is_some();
        let is_hidden = |folder: &str| {
            let mut above = folder.match_indices('/').map(|(end, _)| &folder[..end]);
            let is_sample =
                || inside(root, folder).is_some_and(|rest| rest.split('/').any(|name| SAMPLES.contains(&name)));
            above.any(|other| other != root && is_seen(other) && all.contains(other))
                || (top == root && all.contains(root) && self.skills.is_empty() && is_sample())
        };
        // Only its own file tells the name of the skill at the root.
        let may_be_named = |folder: &str| {
            self.skills.is_empty()
                || folder == root
                || self.skills.iter().any(|name| folder.rsplit('/').next() == Some(name))
        };
        let mut folders: Vec<_> = all
            .iter()
            .filter(|folder| is_seen(folder) && !is_hidden(folder) && may_be_named(folder))
            .cloned()
            .collect();
        // Of several copies, as repositories keep for each agent, the one nearest the top comes first.
        folders.sort_by_key(|folder| (folder.starts_with('.'), folder.matches('/').count()));
        folders
    }
}
