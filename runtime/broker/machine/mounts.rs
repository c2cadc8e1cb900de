//! Which of the machine's folders the kernel can serve by itself. It is only a shortcut: the broker serves the rest.

use std::path::Path;

use crate::{
    Access,
    broker::machine::{Machine, installations::LARGE_PARTS, system},
    policy::inside,
};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Bind {
    /// The machine's folder, read-only.
    Machine(String),
    /// A folder inside one of those that has a rule of its own, and so goes back to the broker.
    Broker(String),
}

impl Bind {
    pub fn folder(&self) -> &str {
        let (Self::Machine(folder) | Self::Broker(folder)) = self;
        folder
    }
}

impl Machine {
    /// In the order in which to mount them.
    pub fn binds(&self) -> Vec<Bind> {
        let is_large = |top: &&String| match top.rsplit_once('/').unwrap_or_default() {
            _ if system::FOLDERS.contains(&top.as_str()) => true,
            // With no libraries beside them, or in a virtual environment, its programs are scripts and links.
            (above, "bin") => Path::new(above).join("lib").exists() && !Path::new(above).join("pyvenv.cfg").exists(),
            (_, name) => LARGE_PARTS.contains(&name),
        };
        let is_real_folder = |top: &&String| Path::new(top).symlink_metadata().is_ok_and(|about| about.is_dir());
        let large: Vec<_> = self
            .shown
            .iter()
            .filter(is_large)
            .filter(is_real_folder)
            .filter(|top| self.shows(top) && !self.may_write(top))
            .collect();

        let written = self.grant.reach().iter().filter(|(_, access)| *access == Access::Write).map(|(place, _)| place);
        let ruled = self.grant.closed().chain(written).map(|place| &place.real).chain(&self.withheld);
        let ruled = ruled.filter(|place| large.iter().any(|top| inside(top, place).is_some()));
        let mut wanted: Vec<_> = ruled.map(|place| Bind::Broker(nearest_folder(place).into())).collect();
        for top in large {
            if !wanted.iter().any(|bind| bind.folder() == top) {
                wanted.push(Bind::Machine(top.clone()));
            }
        }
        wanted.sort_by(|one, other| one.folder().cmp(other.folder()));

        let mut binds: Vec<Bind> = Vec::new();
        for bind in wanted {
            let around = binds.iter().rfind(|earlier| inside(earlier.folder(), bind.folder()).is_some());
            if matches!(around, Some(Bind::Machine(_))) != matches!(bind, Bind::Machine(_)) {
                binds.push(bind);
            }
        }
        binds
    }
}

fn nearest_folder(path: &str) -> &str {
    let is_folder = |path: &&Path| path.symlink_metadata().is_ok_and(|about| about.is_dir());
    Path::new(path).ancestors().find(is_folder).and_then(Path::to_str).unwrap_or("/")
}
