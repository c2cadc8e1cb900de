//! Changes to a client's files, whatever their format.

use std::path::PathBuf;

use serde_json::Value;

pub(super) struct Edit {
    pub file: PathBuf,
    pub content: Content,
}

pub(super) enum Content {
    Json(Vec<Change>),
    Toml(Vec<Change>),
    /// A file that is all ours.
    Whole(String),
}

/// What becomes of the value that the keys lead to. The rest of the file stays as it is.
pub(super) struct Change {
    pub keys: Vec<String>,
    pub action: Action,
}

pub(super) enum Action {
    Set(Value),
    SetIfMissing(Value),
    /// After all its siblings, where the last that matches wins.
    SetLast(Value),
    /// Put into the list, unless it is there.
    AddToList(Value),
    /// Make a single word an object, with that word for every key. If there is none, this word is inherited.
    SpellOut(Option<Value>),
    Remove,
}

impl Change {
    pub fn new(keys: &[&str], action: Action) -> Self {
        Self { keys: keys.iter().map(ToString::to_string).collect(), action }
    }
}
