//! Calling tools: the gate that every call passes, and the plans that are made of calls.

mod aside;
mod call;
pub(crate) mod composite;
pub(crate) mod consent;
#[cfg(feature = "pipelines")]
pub(crate) mod delegation;
mod fill;
pub(crate) mod gate;
pub(crate) mod json;
#[cfg(feature = "gateway")]
mod lasting;
mod meter;
mod outcome;
mod patterns;
pub(crate) mod plan;
mod refusing;
pub(crate) mod retry;
mod schema;
pub(crate) mod template;
mod tool;
mod workflow;
mod workflow_templates;

pub(crate) use call::Routed;
pub(crate) use tool::Rehearsable;
pub(crate) use {
    aside::aside,
    call::{Caller, Scope},
    fill::Variables,
    meter::{Charge, Meter, Quantity, over_limit},
    schema::{Schema, SchemaBudget},
    tool::{Backend, Bound, Input, Provenance, Tool},
    workflow::Workflows,
};
pub use {
    call::{Call, CallOptions, Progress},
    consent::{Answer, Question},
    outcome::{Log, Outcome, Prerequisite},
    workflow::{Workflow, WorkflowMode, WorkflowStep, WorkflowTriggers},
};
