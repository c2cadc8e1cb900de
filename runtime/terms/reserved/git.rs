//! A repository's own folder. Git may stage and commit there; what it would later run or obey stays as it is.

use std::sync::LazyLock;

use regex::Regex;

use crate::terms::reserved::fold;

/// What may be written, from the repository's folder down. Settings, hooks, attributes, pointers to other
/// repositories and the to-do lists of rebases are not here, and nor is whatever a later git may add.
static WRITABLE: LazyLock<Regex> = LazyLock::new(|| {
    let alternatives = [
        r"(HEAD|(ORIG|FETCH|MERGE|CHERRY_PICK|REVERT)_HEAD|AUTO_MERGE|MERGE_(MODE|MSG|RR)|SQUASH_MSG)(\.lock)?",
        r"(COMMIT|TAG|NOTES)_EDITMSG",
        r"(index|index\.stash\.[0-9]+|next-index-[0-9]+|packed-refs)(\.lock|\.new)?",
        r"sharedindex[._][0-9A-Za-z]+",
        r"objects/[0-9a-f]{2}(/([0-9a-f]+|tmp_obj_[0-9A-Za-z]+))?",
        r"objects/pack/(tmp_[a-z]+_[0-9A-Za-z]+|(\.tmp-[0-9]+-)?pack-[0-9a-f]+\.(pack|idx|rev|mtimes))",
        r"objects/maintenance\.lock",
        r"refs/(stash|stash\.lock|(heads|tags|notes|remotes)(/.+)?)",
        r"logs(/HEAD|/HEAD\.lock|/refs(/.+)?)?",
        r"reftable/[0-9A-Za-z._-]+",
    ];
    Regex::new(&format!("^({})$", alternatives.join("|"))).expect("a fixed pattern")
});

/// Whether the path is a repository's own folder: `.git`, a bare `NAME.git`, or a work tree's or submodule's in one.
pub(crate) fn is_repository(path: &str) -> bool {
    within_repository(path) == Some("")
}

/// The part of `path` that git would obey, unless the granted `place` is that part or lies inside it.
pub(super) fn obeyed_part<'a>(path: &'a str, place: &str, ignores_case: bool) -> Option<&'a str> {
    let name = path.rsplit('/').next().unwrap_or_default();
    let Some(inner) = within_repository(path) else {
        // Git takes any folder with a `HEAD` in it for a repository, and obeys the settings beside it.
        let is_head = name == "HEAD" || (ignores_case && fold(name) == "head");
        return (is_head && path != place).then_some(name);
    };
    if inner.is_empty() {
        // Under another name, all that it holds could be changed.
        return Some(name);
    }
    let named = within_repository(place).is_some_and(|part| {
        let leads_to_writable = ["", "objects", "objects/pack", "refs", "reftable", "worktrees", "modules"];
        !is_writable(part) && !leads_to_writable.contains(&part)
    });
    (!named && !is_writable(inner)).then_some(inner)
}

fn is_writable(inner: &str) -> bool {
    // A branch may be named `HEAD`, and with one of these beside it, its folder would be a repository too.
    let completes_repository = |name: &str| ["objects", "commondir"].contains(&&*fold(name));
    WRITABLE.is_match(inner) && !inner.split('/').skip(1).any(completes_repository)
}

/// The rest of a path that is a repository's folder or lies inside one.
fn within_repository(path: &str) -> Option<&str> {
    let mut rest = path;
    loop {
        let (name, below) = rest.split_once('/').unwrap_or((rest, ""));
        if fold(name).ends_with(".git") {
            let own_folder = below.strip_prefix("worktrees/").or_else(|| below.strip_prefix("modules/"));
            return Some(own_folder.map_or(below, |own| own.split_once('/').map_or("", |(_, inner)| inner)));
        }
        if below.is_empty() {
            return None;
        }
        rest = below;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_granted_repository_takes_commits_and_no_orders() {
        let writable = |inner: &str| obeyed_part(&format!("/p/.git/{inner}"), "/p/.git", false).is_none();
        let commits = "index.lock HEAD COMMIT_EDITMSG objects/ab objects/ab/tmp_obj_Xy12 objects/ab/0123 \
                       refs/heads/fix/a.lock logs logs/refs/heads/main refs/remotes/origin/HEAD worktrees/w/index";
        for inner in commits.split_whitespace() {
            assert!(writable(inner), "{inner}");
        }
        let orders = "config config.lock config.worktree CONFIG hooks hooks/pre-commit commondir info/attributes objects \
                      objects/info/alternates refs refs/replace/ab rebase-merge/git-rebase-todo MERGE_AUTOSTASH \
                      modules/m/config modules/m/hooks/a worktrees/w worktrees/w/gitdir refs/heads/n/objects/a";
        for inner in orders.split_whitespace() {
            assert!(!writable(inner), "{inner}");
        }
    }

    #[test]
    fn only_naming_it_opens_what_git_obeys() {
        assert_eq!(obeyed_part("/p/.git/hooks/a", "/p/.git/hooks", false), None);
        assert_eq!(obeyed_part("/p/.git/objects/info/a", "/p/.git/objects", false), Some("objects/info/a"));
        assert_eq!(obeyed_part("/p/.git", "/p/.git", false), Some(".git"));
        assert_eq!(obeyed_part("/p/bare.git/hooks/a", "/p", false), Some("hooks/a"));
    }

    #[test]
    fn no_repository_is_planted() {
        assert_eq!(obeyed_part("/p/docs/HEAD", "/p", false), Some("HEAD"));
        assert_eq!(obeyed_part("/p/docs/head", "/p", false), None);
        assert_eq!(obeyed_part("/p/docs/head", "/p", true), Some("head"));
    }
}
