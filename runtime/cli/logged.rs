//! Reading the audit log.

use serde_json::Value;

use crate::{
    AuditFile, Home, Policy, Result,
    cli::{common::Common, output},
};

pub(super) struct Logged {
    pub line: String,
    pub event: Value,
}

impl Logged {
    pub const CALL_ID_DIGITS: usize = 12;

    /// Oldest first. A line that a crash cut short is passed over.
    pub fn all(common: &Common) -> Result<Vec<Self>> {
        let home = Home::from_env()?;
        let policy = match common.policy.clone().or_else(|| Some(home.policy_file()).filter(|file| file.exists())) {
            // After an incident, the policy may be the very thing that is broken.
            Some(file) => Policy::load(file).unwrap_or_else(|error| {
                output::note("warning", &format!("{error}; so this is the log in its usual place"));
                Policy::default()
            }),
            None => Policy::default(),
        };
        let lines = AuditFile::new(policy.log_file(home.audit_file(), std::env::home_dir().as_deref())).lines()?;
        Ok(lines.into_iter().filter_map(|line| Some(Self { event: serde_json::from_str(&line).ok()?, line })).collect())
    }

    /// Empty if the event has no such field.
    pub fn text(&self, field: &str) -> &str {
        self.event[field].as_str().unwrap_or_default()
    }

    pub fn need(&self) -> Option<crate::Need> {
        serde_json::from_value(self.event.get("need")?.clone()).ok()
    }
}
