use parking_lot::Mutex;

use crate::{Digest, Grant, Need, Snapshot};

/// What the operator has said, for one call or for one session. It holds for a skill's content, not for its name.
#[derive(Default)]
pub(crate) struct Answers {
    yes: Mutex<Vec<Yes>>,
    no: Mutex<Vec<(Digest, Need)>>,
}

#[derive(Clone)]
pub(super) struct Yes {
    pub digest: Digest,
    pub need: Need,
    pub for_model: bool,
}

impl Answers {
    pub(super) fn add_yes(&self, yes: Yes) {
        self.yes.lock().push(yes);
    }

    pub(super) fn add_no(&self, skill: &Snapshot, need: Need) {
        self.no.lock().push((skill.digest(), need));
    }

    /// A yes to the skill's own code is none to a model's.
    pub(super) fn yes_to(&self, skill: &Snapshot, need: &Need, for_model: bool) -> Option<Yes> {
        let fits = |yes: &&Yes| yes.digest == skill.digest() && (yes.for_model || !for_model) && yes.need.covers(need);
        self.yes.lock().iter().find(fits).cloned()
    }

    pub(super) fn has_no(&self, skill: &Snapshot, is_meant: impl Fn(&Need) -> bool) -> bool {
        self.no.lock().iter().any(|(digest, need)| *digest == skill.digest() && is_meant(need))
    }

    pub(super) fn added_to(&self, grant: Grant, skill: &Snapshot) -> Grant {
        let all = self.yes.lock();
        let own = all.iter().filter(|yes| yes.digest == skill.digest());
        own.fold(grant, |grant, yes| grant.widened(skill.name(), &yes.need, yes.for_model))
    }
}
