//! Asking the operator for a path, before the operation that would be refused. An adapter says what it is about to do.

use crate::{
    Access,
    broker::{
        files::{
            Files, Opening,
            locate::Site,
            permit::{Permit, resolved},
        },
        machine,
    },
    policy::Refusal,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Whether it is there, and what it is.
    Look,
    Read,
    List,
    /// Write, rename or remove what is there.
    Change,
    /// Write a file, whether or not it is there.
    Make,
    MakeFolder,
}

impl Opening {
    pub fn purpose(&self) -> Purpose {
        match (self.create, self.changes()) {
            (true, _) => Purpose::Make,
            (false, true) => Purpose::Change,
            (false, false) => Purpose::Read,
        }
    }
}

impl Files {
    /// True if the grant has grown.
    pub async fn ask_for(&mut self, path: &str, purpose: Purpose) -> bool {
        match self.worth_asking(path, purpose) {
            Some(refusal) => Box::pin(self.call.ask_for(refusal)).await,
            None => false,
        }
    }

    pub async fn ask_for_move(&mut self, from: &str, to: &str) -> bool {
        let has_grown = self.ask_for(from, Purpose::Change).await;
        let may_move = self.call.can_ask() && matches!(self.look(from, Access::Write), Ok(Ok(_)));
        (may_move && self.ask_for(to, Purpose::Make).await) || has_grown
    }

    pub fn worth_asking(&mut self, path: &str, purpose: Purpose) -> Option<Refusal> {
        let mentions = &self.call.desk()?.mentions;
        if (purpose == Purpose::Look && !mentions.has(path))
            || machine::is_probed_by_habit(path)
            || self.is_machines(path)
        {
            return None;
        }
        let real = resolved(&self.call, path);
        let exists = || std::fs::symlink_metadata(&real).is_ok();
        match purpose {
            Purpose::Look | Purpose::Read => self.look(path, Access::Read).ok()?.err(),
            Purpose::List => match self.look(path, Access::Read).ok()? {
                Ok(Site::Ancestor) => Permit::granted(&self.call, path, Access::Read).err(),
                site => site.err(),
            },
            Purpose::Change => self.look(path, Access::Write).ok()?.err().filter(|_| exists()),
            // A program makes each folder on the way to its output that it cannot see.
            Purpose::MakeFolder if exists() => {
                let output = mentions.below(path).unwrap_or_else(|| path.into());
                self.look(path, Access::Read).ok()?.err()?;
                self.look(&output, Access::Write).ok()?.err()
            }
            Purpose::Make | Purpose::MakeFolder => self.look(path, Access::Write).ok()?.err(),
        }
    }
}
