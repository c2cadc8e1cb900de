//! `skillcell.yaml` and `tools.json`: what a bundle asks for and what it offers.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::{
    BundlePath, Cause, Error, HostPattern, LimitSettings, Remedy, Result, ToolDefinition, ToolGlob, VariableName,
    base::{text, yaml},
    terms::CompositeSpec,
};

/// Grants compare lists pair by pair.
const MAX_ENTRIES: usize = 256;

/// What may be done with a file or folder. Writing includes reading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    #[default]
    None,
    Read,
    Write,
}

/// What a bundle asks for under `permissions`. It can only narrow; a missing key asks for nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    pub files: Access,
    pub net: Vec<HostPattern>,
    pub env: Vec<VariableName>,
    pub secrets: Vec<VariableName>,
    pub tools: Vec<ToolGlob>,
    /// The machine's own programs, confined.
    pub native: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Manifest {
    pub component: Option<BundlePath>,
    #[serde(deserialize_with = "yaml::present")]
    pub permissions: Option<Request>,
    pub limits: LimitSettings,
    pub composites: Vec<CompositeSpec>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ToolList {
    tools: Vec<ToolDefinition>,
}

/// The manifest, and the tools of the component followed by the declared composites.
#[derive(Debug, Default)]
pub(crate) struct Interface {
    pub manifest: Manifest,
    pub tools: Vec<ToolDefinition>,
}

impl Interface {
    pub const MANIFEST: &str = "skillcell.yaml";
    pub const TOOLS: &str = "tools.json";
    pub const COMPONENT: &str = "skill.wasm";
    pub const MAX_BYTES: u64 = 1 << 20;

    /// Read it through a function that gives a file's bytes. `place` names a file in messages.
    pub fn read<B: AsRef<[u8]>>(
        file: impl Fn(&str) -> Result<Option<B>>,
        has: impl Fn(&str) -> bool,
        place: impl Fn(&str) -> String,
    ) -> Result<Self> {
        let mut interface = Self::default();
        if let Some(bytes) = file(Self::MANIFEST)? {
            interface.manifest = Manifest::parse(bytes.as_ref()).map_err(|error| error.at(place(Self::MANIFEST)))?;
        } else if has("skillcell.yml") {
            // Passing over it would give the skill more than its author asked for.
            return Err(Error::invalid(Cause::Manifest, "this file is not read")
                .at(place("skillcell.yml"))
                .hint("rename it to `skillcell.yaml`"));
        }
        // Other hosts' skills have files named `tools.json` too.
        if (interface.manifest.component.is_some() || has(Self::COMPONENT))
            && let Some(bytes) = file(Self::TOOLS)?
        {
            interface.tools = Self::parse_tools(bytes.as_ref()).map_err(|error| error.at(place(Self::TOOLS)))?;
        }
        for composite in &interface.manifest.composites {
            interface.tools.push(composite.definition().checked().map_err(|error| error.at(place(Self::MANIFEST)))?);
        }
        let mut names = HashSet::new();
        if let Some(tool) = interface.tools.iter().find(|tool| !names.insert(&tool.name)) {
            return Err(Error::invalid(Cause::ToolName, format!("two tools are named `{}`", tool.name))
                .at(place(""))
                .hint("rename one"));
        }
        Ok(interface)
    }

    pub fn parse_tools(bytes: &[u8]) -> Result<Vec<ToolDefinition>> {
        if bytes.len() as u64 > Self::MAX_BYTES {
            return Err(Error::limit(Cause::TooLarge, "over the limit of 1 MiB"));
        }
        let list: ToolList = serde_json::from_str(&text::decode(bytes)?).map_err(|error| {
            Error::invalid(Cause::Json, error.to_string())
                .remedy(Remedy::Build, |how| format!("write it again with {how}"))
        })?;
        list.tools.into_iter().map(ToolDefinition::checked).collect()
    }

    pub fn component(&self) -> &str {
        self.manifest.component.as_deref().unwrap_or(Self::COMPONENT)
    }

    pub fn composite(&self, tool: usize) -> Option<&CompositeSpec> {
        let composites = &self.manifest.composites;
        composites.get((tool + composites.len()).checked_sub(self.tools.len())?)
    }
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let manifest: Self = yaml::read(bytes, 256 << 10)?;
        let request = manifest.permissions.as_ref();
        if request.is_some_and(|asks| {
            [asks.net.len(), asks.env.len(), asks.secrets.len(), asks.tools.len()]
                .iter()
                .any(|count| *count > MAX_ENTRIES)
        }) {
            return Err(Error::limit(
                Cause::TooLarge,
                format!("a list under `permissions` is over the limit of {MAX_ENTRIES} entries"),
            )
            .hint("use wildcards"));
        }
        if let Some(name) = request.and_then(|request| request.env.iter().find(|name| request.secrets.contains(name))) {
            return Err(Error::invalid(Cause::Manifest, format!("`{name}` is in both `env` and `secrets`"))
                .hint("take it out of `env`"));
        }
        Ok(manifest)
    }
}
