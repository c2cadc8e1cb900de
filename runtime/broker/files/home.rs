//! A native cell's home folder: its real path, with private hidden entries.

use std::path::Path;

use crate::{
    Access,
    base::disk,
    broker::files::{FileResult, Files, Found, PrivateHome, permit::Permit},
    policy::{Place, inside},
    terms::reserved,
};

impl Files {
    pub(super) fn is_home(&self, path: &str) -> bool {
        self.native.as_ref().is_some_and(|view| view.machine.user() == Some(path))
    }

    /// The private side of a hidden entry of the home folder, unless the grant has a say in it.
    pub(super) fn in_private_home(&mut self, path: &str, need: Access) -> FileResult<Option<Permit>> {
        let Some(view) = &self.native else { return Ok(None) };
        let Some((user, rest)) = view.machine.user().and_then(|user| Some((user, inside(user, path)?))) else {
            return Ok(None);
        };
        let is_granted_below_home = |(place, _): &(Place, Access)| place.contains(path) && !place.contains(user);
        if !rest.starts_with('.')
            || self.call.grant().reach().iter().any(is_granted_below_home)
            || self.is_machines(path)
            || self.is_seen_in_home(user, rest)
        {
            return Ok(None);
        }
        let leads_down = !self.names_leading_down(path).is_empty();
        let Some(home) = self.native.as_mut().and_then(|view| view.home.as_mut()) else { return Ok(None) };
        home.was_written |= need == Access::Write;
        let real = format!("{}/{rest}", home.get()?);
        if leads_down {
            let _ = disk::make_private_dir(real.as_ref());
        }
        Ok(Some(Permit::in_scratch(real)))
    }

    /// Under a grant of the whole home folder, only the hidden entries that it lacks are private.
    fn is_seen_in_home(&self, user: &str, rest: &str) -> bool {
        let entry = format!("{user}/{}", rest.split('/').next().unwrap_or_default());
        Permit::granted(&self.call, user, Access::Read).is_ok() && std::fs::symlink_metadata(entry).is_ok()
    }

    /// The folder whose entries are listed along with the home folder's own.
    pub(super) fn private_side_of_home(&self) -> FileResult<Option<Permit>> {
        let home = self.native.as_ref().and_then(|view| view.home.as_ref());
        Ok(home.map(PrivateHome::get).transpose()?.map(|folder| Permit::in_scratch(folder.into())))
    }

    /// For a path that the cell lacks.
    pub(super) fn is_only_in_users_home(&self, path: &str) -> bool {
        let user = self.native.as_ref().and_then(|view| view.machine.user());
        user.and_then(|user| inside(user, path)).is_some_and(|rest| rest.starts_with('.'))
            && std::fs::symlink_metadata(path).is_ok()
    }

    pub(super) fn missed_in_home(&mut self, path: &str) -> FileResult<Found> {
        if Path::new(path).is_dir() && self.look_behind_links(path) {
            return self.find(path);
        }
        let is_cache = path.split('/').any(|name| name == ".cache" || name == ".npm");
        let may_be_named = !is_cache
            && !self.call.grant().is_closed(path)
            && reserved::sealed_folder_above(&format!("{path}/")).is_none();
        if let Some(home) = self.native.as_mut().and_then(|view| view.home.as_mut()).filter(|_| may_be_named) {
            home.last_missed = Some(path.into());
        }
        Ok(Found::Nothing)
    }

    /// For a run that failed. Programs look for many settings that they can do without, so it is no refusal.
    pub fn suggest_what_home_lacked(&self) {
        let missed = self.native.as_ref().and_then(|view| view.home.as_ref()?.last_missed.as_deref());
        if let Some((path, Err(refusal))) = missed.map(|path| (path, self.call.grant().check_path(path, Access::Read)))
        {
            let (path, (advice, _)) = (crate::text::one_line(path), refusal.advice(self.call.caller().hints));
            self.call.suggest(format!("it looked for {path}, but its hidden files in the home folder are its own; if it needs the user's, {advice}"));
        }
    }
}
