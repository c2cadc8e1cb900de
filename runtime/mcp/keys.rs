//! Letting a model use a user-only skill once the user has invoked it.
//!
//! A slash command cannot carry the skill's text, since clients run what they find there. It carries `NAME:KEY`
//! instead, which only a user can have had the client fetch.

use subtle::ConstantTimeEq;

use crate::{Digest, Metadata, Session};

const KEY_LENGTH: usize = 12;

#[derive(Clone, Copy)]
pub(super) struct Keys {
    secret: Digest,
}

impl Keys {
    pub fn random() -> Self {
        Self { secret: Digest::of(rand::random::<[u8; 32]>()) }
    }

    /// Replicas share their token, and so their keys.
    pub fn from_token(token: &str) -> Self {
        Self { secret: Digest::of(format!("keys of {token}")) }
    }

    /// The name under which a model can use the skill.
    pub fn name_for_model(&self, skill: &Metadata) -> String {
        if skill.model_invocable { skill.name.to_string() } else { format!("{}:{}", skill.name, self.key(&skill.name)) }
    }

    /// A skill's or tool's name without its key. A right key opens the skill to the session.
    pub fn redeem(&self, session: &Session, name: String) -> String {
        let Some((skill, rest)) = name.split_once(':') else { return name };
        match rest.split_at_checked(KEY_LENGTH) {
            Some((key, tool)) if bool::from(key.as_bytes().ct_eq(self.key(skill).as_bytes())) => {
                session.note_invoked_by_user(skill);
                format!("{skill}{tool}")
            }
            _ => name,
        }
    }

    fn key(&self, skill: &str) -> String {
        Digest::of(format!("{} {skill}", self.secret)).hex()[..KEY_LENGTH].into()
    }
}
