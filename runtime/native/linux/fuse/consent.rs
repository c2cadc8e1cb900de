//! Holding a request back while the operator is asked. The kernel's other requests wait behind it.

use crate::{
    broker::files::Purpose,
    native::linux::fuse::{intent, tree::Tree},
};

impl Tree {
    pub fn ask_for(&mut self, path: &str, purpose: Purpose) {
        if let Some(refusal) = self.files.worth_asking(path, purpose) {
            let has_grown = self.fate.wait_for(self.call.ask_for(refusal));
            self.after_asking(has_grown);
        }
    }

    pub fn ask_for_move(&mut self, from: &str, to: &str) {
        if self.call.can_ask() {
            let has_grown = self.fate.wait_for(self.files.ask_for_move(from, to));
            self.after_asking(has_grown);
        }
    }

    /// A file that is out of reach looks missing, so the request to open it would never come.
    pub fn ask_at_lookup(&mut self, path: &str, thread: u32) {
        if !self.call.can_ask() || self.files.may_read(path) {
            return;
        }
        let Ok(about) = std::fs::symlink_metadata(path) else { return };
        match intent::purpose(thread) {
            Purpose::MakeFolder if about.is_dir() => self.last_to_be_made = Some(path.into()),
            purpose if about.is_file() => self.ask_for(path, purpose),
            _ => {}
        }
    }

    /// The kernel itself answers `mkdir` of a folder that is there. The program then looks whether it is a folder.
    pub fn ask_about_node(&mut self, path: &str, purpose: Purpose) {
        let was_to_be_made = self.last_to_be_made.take_if(|last| last == path).is_some();
        self.ask_for(path, if was_to_be_made { Purpose::MakeFolder } else { purpose });
    }

    /// A folder that showed only the way down may now be the real one.
    fn after_asking(&self, has_grown: Option<bool>) {
        if has_grown == Some(true) {
            self.nodes.stand_ins().for_each(|number| self.outdate(number));
        }
    }
}
