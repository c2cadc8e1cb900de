//! Use Agent Skills that you do not trust.
//!
//! A [`Host`] finds skills and holds the operator's [`Policy`]. Each caller gets a [`Session`], which
//! validates and narrows a skill before it gives out its instructions or runs its code in a fresh sandbox.
//!
//! ```
//! # #[cfg(feature = "sandbox")]
//! # tokio::runtime::Runtime::new().unwrap().block_on(async {
//! use serde_json::json;
//! use skillcell::{Home, Host, Policy};
//!
//! # let temp = tempfile::tempdir().unwrap();
//! # let (home, docs) = (temp.path().join("home"), temp.path().join("docs"));
//! # std::fs::create_dir_all(docs.join("7")).unwrap();
//! # std::fs::write(docs.join("7/intro.md"), "# Welcome").unwrap();
//! let host = Host::builder().home(Home::at(home)?).policy(Policy::default().read(&docs)).build()?;
//! let session = host.session("tenant-7").within(docs.join("7")); // can only narrow
//!
//! let system_prompt = session.index();
//! let skill = session.activate("doc-outline", "the intro")?;
//! let outline = session.call("outline", json!({"path": "intro.md"})).await.into_result()?;
//! assert_eq!(outline["files"][0]["headings"][0]["text"], "Welcome");
//! # Ok::<(), skillcell::Error>(())
//! # }).unwrap();
//! ```
//!
//! With `default-features = false` you get loading, grants, prompts and search without wasmtime.
//! The features `sandbox`, `mcp`, `gateway`, `pipelines`, `embeddings`, `install` and `setup` add the rest.

// What only a feature uses is checked in the full build.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
// Elsewhere, nothing calls the broker's parts for native cells.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports))]

#[cfg(not(unix))]
compile_error!("skillcell's path checks are written for Unix; on Windows, use WSL");

// Each folder uses only those above it.
mod base;

mod terms;

mod bundle;

mod policy;

mod audit;
mod state;

mod catalog;
mod inspect;
mod prompt;
mod search;

#[cfg(feature = "sandbox")]
mod journal;
#[cfg(feature = "pipelines")]
mod providers;

#[cfg(feature = "sandbox")]
mod tools;

#[cfg(feature = "sandbox")]
mod broker;
#[cfg(feature = "sandbox")]
mod engine;

#[cfg(feature = "sandbox")]
mod native;
#[cfg(feature = "sandbox")]
mod sandbox;

#[cfg(feature = "sandbox")]
mod exec;

#[cfg(feature = "install")]
mod install;
#[cfg(feature = "pipelines")]
mod pipeline;
#[cfg(feature = "gateway")]
mod upstream;
#[cfg(feature = "sandbox")]
mod validation;

#[cfg(feature = "setup")]
mod author;
#[cfg(feature = "setup")]
mod provision;

mod host;

#[cfg(feature = "mcp")]
pub mod mcp;

#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;

#[cfg(feature = "cli")]
mod conformance;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use audit::{AuditEvent, AuditFile, AuditSink, Author, CallId, CellKind, SentRequest};
use base::spelled::as_string;
pub use base::{
    cause::Cause,
    digest::Digest,
    error::{Error, ErrorKind, Result, Warning},
    remedy::{FlagLimit, Permission, Remedy},
    text,
};
pub use bundle::{Access, BundleFile, BundlePath, Metadata, Request, SkillFile, Snapshot};
pub use catalog::{Origin, Skill, Skipped};
#[cfg(feature = "setup")]
pub use host::Check;
pub use host::{Audience, Host, HostBuilder, Info, Listed, Listing, Prompt, Session};
pub use inspect::{Finding, Inspection, Proposed, Runs, Script, Verdict};
#[cfg(feature = "install")]
pub use install::{Change, InstallSource, Staged};
pub use policy::{
    Allow, Binding, Denial, Grant, GrantSummary, HintStyle, Need, Policy, Refuser, Revocation, Rule, SecretScope,
};
pub use prompt::{Activation, DEFAULT_INDEX_BUDGET};
#[cfg(feature = "setup")]
pub use provision::{Pinning, SetupStep};
pub use search::{Match, MatchKind};
pub use state::{Home, Pin};
pub use terms::{
    ByteSize, ChangeKind, Changes, FileChange, HostPattern, LimitSettings, Limits, Package, PinnedPackages, Registry,
    SkillName, Tally, Time, ToolDefinition, ToolGlob, ToolInfo, VariableName,
};
#[cfg(feature = "gateway")]
pub use upstream::{Login, Refreshed, RouteOptions};
#[cfg(feature = "sandbox")]
pub use {
    broker::http::Resolver,
    engine::{ExecInput, ExecOutput},
    exec::{Exec, ExecOutcome, ExecProgram},
    journal::{PastCall, Undone, Version, Versions},
    sandbox::compiler::serve_as_compiler,
    tools::{
        Answer, Call, CallOptions, Log, Outcome, Prerequisite, Progress, Question, Workflow, WorkflowMode,
        WorkflowStep, WorkflowTriggers,
    },
};
#[cfg(feature = "pipelines")]
pub use {pipeline::Run, tools::delegation::Sent};
