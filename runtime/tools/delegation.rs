//! What the steps of pipelines above a call have settled for it.

use std::{
    collections::BTreeMap,
    sync::{Arc, atomic::AtomicUsize},
};

use serde::Serialize;

use crate::{
    Snapshot,
    providers::{Profile, Provider},
};

/// By name, which is the order of their folders.
pub(crate) type Skills = BTreeMap<String, Arc<Snapshot>>;

#[derive(Clone, Default)]
pub(crate) struct Delegation {
    pub provider: Option<Arc<Provider>>,
    pub profile: Option<Arc<Profile>>,
    /// The nearest selection above. Nothing below can have a skill that is not in it.
    pub skills: Option<Skills>,
    /// Whether the delegating step listed tools, which a prompt below then offers to its model.
    pub offers_tools: bool,
    /// The pipelines above, if this is only a rehearsal: it checks and shows everything, and calls nothing.
    pub rehearsal: Option<Rehearsal>,
    /// A whole rehearsal has passed already.
    pub checked: bool,
    pub default_provider: Option<String>,
    pub observer: Option<Arc<dyn Fn(Sent) + Send + Sync>>,
}

#[derive(Clone, Default)]
pub(crate) struct Rehearsal {
    pub above: Vec<String>,
    pub steps: Arc<AtomicUsize>,
    /// A dry run can show a prompt that names no provider.
    pub needs_provider: bool,
}

/// What a step sends to its provider.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sent {
    pub step: String,
    pub provider: Option<String>,
    /// A command's standard input, or the body of the request.
    pub bytes: String,
}
