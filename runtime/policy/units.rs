//! From a refused path to what can be granted for it: the least for a hint, and a sensible unit for a question.

use std::path::Path;

use crate::{
    Access, Grant, Need, Permission,
    policy::{
        Place, Refusal,
        authority::granted_place,
        denial::{Advice, NOTHING},
        inside,
    },
    terms::reserved::{self, Reserved},
};

/// A question shows a path whole.
const MAX_OFFERED: usize = 400;

impl Grant {
    /// A refusal as it is recorded. Its hint works when it is pasted, and its need is one that may be put to the operator.
    pub(crate) fn settle(&self, mut refusal: Refusal) -> Refusal {
        refusal.need = refusal.need.and_then(|need| self.offer(*need)).map(Box::new);
        if let Advice::Allow { permission: permission @ (Permission::Read | Permission::Write), value, .. } =
            &mut refusal.advice
        {
            match self.least_for(value, *permission) {
                Ok(least) => *value = least,
                Err(words) => refusal.advice = Advice::Words(words),
            }
        }
        refusal
    }

    fn least_for(&self, path: &str, permission: Permission) -> Result<String, String> {
        // Which names such a folder holds is not to be told, so the hint is the same whether the path is there or not.
        let is_untold = reserved::sealed_folder_above(path).is_some_and(|folder| Path::new(folder).exists());
        let least = match (permission, first_missing(path).filter(|_| !is_untold)) {
            (Permission::Read, Some(_)) => return Err(format!("{NOTHING}, since it does not exist")),
            // Such a name is another at the next run.
            (_, Some(missing)) if looks_temporary(missing) && !self.is_too_wide(folder_of(missing)) => {
                folder_of(missing)
            }
            (_, missing) => missing.unwrap_or(path),
        };
        let user = self.bans().user.as_deref().map(Path::new);
        match granted_place(least.as_ref(), None, user) {
            Ok(_) => Ok(least.into()),
            Err(_) => Err(format!("{NOTHING}, since it lies behind a link; name and grant the real path")),
        }
    }

    /// None for a need that the operator is never asked about.
    pub(crate) fn offer(&self, need: Need) -> Option<Need> {
        match need {
            Need::Read(path) => self.unit_for(&path, Access::Read).map(Need::Read),
            Need::Write(path) => self.unit_for(&path, Access::Write).map(Need::Write),
            other => Some(other),
        }
    }

    fn unit_for(&self, path: &str, access: Access) -> Option<String> {
        let missing = first_missing(path);
        let (place, project) = (Place::resolve(path.as_ref()).ok()?, &self.bans().project);
        // Whoever made a link chose where it leads, and the question would not show that.
        if (missing.is_some() && access == Access::Read) || place.real != path {
            return None;
        }
        let below = inside(project, path).filter(|_| !self.is_too_wide(project)).unwrap_or(path);
        let unit = match reserved::of_path(path, below, place.ignores_case) {
            None => self.file_or_folder(missing.unwrap_or(path), access),
            // A grant for the folder above lets it be read, and leaves the name reserved.
            Some((Reserved::ReadOnly, name)) if access == Access::Read => folder_above(path, below, name)?,
            Some(_) => return None,
        };
        (unit.len() <= MAX_OFFERED && !self.is_too_wide(unit)).then(|| unit.into())
    }

    /// A file stands for its folder, unless that is one in which people keep all sorts of things.
    fn file_or_folder<'a>(&self, path: &'a str, access: Access) -> &'a str {
        let (folder, bans) = (folder_of(path), self.bans());
        let is_folder = match std::fs::metadata(path) {
            Ok(about) => about.is_dir(),
            Err(_) => Path::new(path).extension().is_none() && !looks_temporary(path),
        };
        if is_folder || self.is_too_wide(folder) {
            return path;
        }
        let is_project = folder == bans.project;
        let is_mixed =
            if is_project { access == Access::Write } else { bans.user.as_deref() == Some(folder_of(folder)) };
        let is_neighbour = |(place, granted): &(Place, Access)| {
            *granted >= access && folder_of(&place.real) == folder && !Path::new(&place.real).is_dir()
        };
        if is_mixed && !looks_temporary(path) && !self.reach().iter().any(is_neighbour) { path } else { folder }
    }

    /// The home folder, those above the project or it, and those at the top of the disk.
    fn is_too_wide(&self, folder: &str) -> bool {
        let bans = self.bans();
        let holds_home = bans.user.as_deref().is_some_and(|user| inside(folder, user).is_some());
        let is_at_top = folder_of(folder) == "/" && Path::new(folder).is_dir();
        let holds_project = inside(folder, &bans.project).is_some();
        folder == "/" || holds_home || (folder != bans.project && (is_at_top || holds_project))
    }
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map(|(folder, _)| folder).filter(|folder| !folder.is_empty()).unwrap_or("/")
}

/// The folder that holds `name`, which is one of the names in `below`, the end of the path.
fn folder_above<'a>(path: &'a str, below: &str, name: &str) -> Option<&'a str> {
    let first = name.split('/').next()?;
    let names_before = below.split('/').take_while(|other| *other != first);
    let start = path.len() - below.len() + names_before.map(|name| name.len() + 1).sum::<usize>();
    path.get(..start.checked_sub(1)?).filter(|_| start < path.len())
}

/// The path, or the highest folder on the way to it, that is not there.
fn first_missing(path: &str) -> Option<&str> {
    let missing = Path::new(path).ancestors().take_while(|path| path.symlink_metadata().is_err());
    missing.last()?.to_str()
}

fn looks_temporary(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let lower = name.to_ascii_lowercase();
    let is_random = |word: &str| {
        let kinds: [fn(&u8) -> bool; 3] = [u8::is_ascii_digit, u8::is_ascii_lowercase, u8::is_ascii_uppercase];
        word.len() >= 6 && kinds.iter().all(|kind| word.as_bytes()[1..].iter().any(kind))
    };
    lower.starts_with("tmp")
        || [".tmp", ".temp", ".~"].iter().any(|mark| lower.contains(mark))
        || [".part", ".swp", "~", "-journal"].iter().any(|end| lower.ends_with(end))
        || name.rsplit('.').next().is_some_and(is_random)
}
