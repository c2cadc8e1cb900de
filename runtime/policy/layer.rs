//! One party's say in a grant. A grant allows only what all of its layers allow.

use crate::{
    Access, Allow, HostPattern, LimitSettings, Need, Permission, Refuser, Request, SecretScope, SkillName, ToolGlob,
    VariableName,
    policy::{Place, Refusal, denial::Advice},
    terms::{
        Outgoing,
        reserved::{self, Reserved},
        split_name,
    },
};

/// A field that is `None` adds no restriction.
#[derive(Clone, Debug)]
pub(super) struct Layer {
    pub party: Party,
    /// The most that may be done anywhere.
    pub files: Access,
    pub places: Option<Vec<(Place, Access)>>,
    pub net: Option<Vec<HostPattern>>,
    pub env: Option<Vec<VariableName>>,
    /// A secret with no scope may go wherever the other layers let it.
    pub secrets: Option<Vec<(VariableName, Option<SecretScope>)>>,
    pub tools: Option<Vec<ToolGlob>>,
    pub servers: Option<Vec<String>>,
    pub read_only_tools: bool,
    pub native: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Party {
    Manifest(SkillName),
    AllowedTools(SkillName),
    /// A tool that calls itself read-only.
    ReadOnly(String),
    Policy(SkillName),
    /// The policy without this skill's rules, which is all that code written by a model gets.
    Defaults(SkillName),
    /// The `grant` in an upstream server's entry.
    Server(String),
    Session,
    /// A pipeline's step or provider, as messages name it.
    Delegator(String),
}

/// What a check needs to know about a tool.
#[derive(Clone, Copy)]
pub(crate) struct ToolFacts<'a> {
    pub name: &'a str,
    pub upstream: bool,
    pub read_only: bool,
    pub sensitive: bool,
}

/// What a session or a delegation takes away.
#[derive(Clone, Debug, Default)]
pub(crate) struct Narrowing {
    /// The delegating step or provider. None for a session.
    pub by: Option<String>,
    pub places: Option<Vec<(Place, Access)>>,
    /// Everything but its paths, which the session has resolved into `places`.
    pub allow: Option<Allow>,
    pub tools: Option<Vec<ToolGlob>>,
    pub servers: Option<Vec<String>>,
    pub read_only_tools: bool,
    pub limits: LimitSettings,
}

/// What would have to be added to a layer.
pub(super) struct Missing<'a> {
    pub permission: Permission,
    /// As the operator would give it.
    pub value: &'a str,
    /// As the manifest would list it.
    pub entry: &'a str,
    /// As the operator would be asked for it, if ever.
    pub need: Option<Need>,
}

impl Missing<'_> {
    fn manifest_key(&self) -> &'static str {
        match self.permission {
            Permission::Read | Permission::Write => "files",
            Permission::Net => "net",
            Permission::Secret => "secrets",
            Permission::Tool => "tools",
            Permission::Native => "native",
        }
    }
}

impl Layer {
    pub fn open(party: Party) -> Self {
        Self {
            party,
            files: Access::Write,
            places: None,
            net: None,
            env: None,
            secrets: None,
            tools: None,
            servers: None,
            read_only_tools: false,
            native: true,
        }
    }

    pub fn requested(skill: &SkillName, request: &Request) -> Self {
        Self {
            files: request.files,
            net: Some(request.net.clone()),
            env: Some(request.env.clone()),
            secrets: Some(request.secrets.iter().map(|name| (name.clone(), None)).collect()),
            tools: Some(request.tools.clone()),
            native: request.native,
            ..Self::open(Party::Manifest(skill.clone()))
        }
    }

    pub fn allowed(party: Party, allow: &Allow, places: Vec<(Place, Access)>) -> Self {
        Self {
            places: Some(places),
            net: Some(allow.net.clone()),
            env: Some(allow.env.clone()),
            secrets: Some(allow.secrets.iter().map(|(name, scope)| (name.clone(), Some(scope.clone()))).collect()),
            tools: Some(allow.tools.clone()),
            native: allow.native,
            ..Self::open(party)
        }
    }

    pub fn narrowing(narrowing: Narrowing) -> Self {
        let party = narrowing.by.map_or(Party::Session, Party::Delegator);
        let base = match &narrowing.allow {
            Some(allow) => Self::allowed(party, allow, Vec::new()),
            None => Self { tools: narrowing.tools, ..Self::open(party) },
        };
        Self {
            places: narrowing.places,
            servers: narrowing.servers,
            read_only_tools: narrowing.read_only_tools,
            ..base
        }
    }

    pub fn is_policy(&self) -> bool {
        self.policy_of().is_some() || matches!(self.party, Party::Server(_))
    }

    pub fn policy_of(&self) -> Option<&SkillName> {
        match &self.party {
            Party::Policy(skill) | Party::Defaults(skill) => Some(skill),
            _ => None,
        }
    }

    pub fn allows_path(&self, path: &str, need: Access) -> bool {
        // The reserved names count from the granted place down, so naming one of them grants it.
        let names_allow = |place: &Place, rest: &str| match reserved::of_path(path, rest, place.ignores_case) {
            Some((Reserved::Sealed, _)) => false,
            Some((Reserved::ReadOnly, _)) => need <= Access::Read,
            None => true,
        };
        let grants = |(place, access): &(Place, Access)| {
            *access >= need && place.rest(path).is_some_and(|rest| !self.is_policy() || names_allow(place, rest))
        };
        self.files >= need && self.places.as_ref().is_none_or(|places| places.iter().any(grants))
    }

    pub fn has_host(&self, is_wanted: impl Fn(&HostPattern) -> bool) -> bool {
        self.net.as_ref().is_none_or(|hosts| hosts.iter().any(is_wanted))
    }

    pub fn allows_secret(&self, name: &str, request: &Outgoing, in_query: bool) -> bool {
        let reaches =
            |scope: &SecretScope| (scope.query || !in_query) && scope.hosts.iter().any(|host| host.matches(request));
        let grants =
            |(own, scope): &(VariableName, Option<SecretScope>)| **own == *name && scope.as_ref().is_none_or(reaches);
        self.secrets.as_ref().is_none_or(|secrets| secrets.iter().any(grants))
    }

    pub fn allows_tool(&self, tool: ToolFacts<'_>) -> bool {
        let owner = split_name(tool.name).map_or("", |(owner, _)| owner);
        let own = matches!(&self.party, Party::Manifest(skill) | Party::AllowedTools(skill) | Party::Policy(skill) | Party::Defaults(skill) if **skill == *owner);
        let must_be_named = tool.sensitive && matches!(self.party, Party::Delegator(_));
        let names = |glob: &ToolGlob| glob.matches(tool.name) && !(must_be_named && glob.is_wildcard());
        (own || self.tools.as_ref().is_none_or(|globs| globs.iter().any(names)))
            && (!self.read_only_tools || (tool.read_only && !must_be_named))
    }

    /// `above` is whether this layer came from a caller.
    pub fn refusal(&self, above: bool, missing: Missing<'_>) -> Refusal {
        let (key, Missing { permission, value, entry, .. }) = (missing.manifest_key(), missing);
        let in_grant = if key == "files" { entry } else { key };
        let or_caller = |own| if above { Refuser::Caller } else { own };
        let whose = |skill: &SkillName| if above { format!("its caller `{skill}`") } else { "the skill".into() };
        match &self.party {
            Party::Manifest(skill) => Refusal::new(
                or_caller(Refuser::Manifest),
                format!("the manifest of {} does not ask for it", whose(skill)),
                format!(
                    "no flag would allow it until `permissions.{key}` in the skillcell.yaml of `{skill}` has `{entry}`"
                ),
            ),
            Party::AllowedTools(skill) => Refusal::new(
                or_caller(Refuser::Manifest),
                format!("the `allowed-tools` of {} leave it out", whose(skill)),
                format!("no flag would allow it until `allowed-tools` in the SKILL.md of `{skill}` has `{entry}`"),
            ),
            Party::ReadOnly(tool) => Refusal::new(
                or_caller(Refuser::Manifest),
                format!("`{tool}` is marked read-only"),
                "no flag would allow it while its author keeps that mark",
            ),
            Party::Policy(skill) => Refusal {
                by: or_caller(Refuser::Policy),
                reason: format!(
                    "the policy does not allow it{}",
                    if above { format!(" to {}", whose(skill)) } else { String::new() }
                ),
                advice: Advice::Allow { skill: skill.clone(), permission, value: value.into(), commands: false },
                need: None,
            },
            Party::Defaults(skill) => Refusal {
                by: or_caller(Refuser::Policy),
                reason: "its rule is for the skill's own code, and a model wrote this code".into(),
                advice: Advice::AllowCommands(skill.clone()),
                need: None,
            },
            Party::Server(server) => Refusal::new(
                Refuser::Policy,
                "its `grant` does not allow it",
                format!(
                    "the operator can add {} to `grant.{in_grant}` in the entry of `{server}`",
                    crate::text::quoted(value)
                ),
            ),
            Party::Session => Refusal::new(
                Refuser::Caller,
                "it is outside what the calling session may do",
                "no policy would allow it; only the host can open a wider session",
            ),
            Party::Delegator(step) => Refusal::new(
                Refuser::Caller,
                format!("its caller, {step}, does not hand it down"),
                format!("name `{entry}` in the `tools` of {step}, and its server in `mcp_servers` if that is set"),
            ),
        }
    }
}

impl crate::ToolDefinition {
    pub(crate) fn facts<'a>(&self, name: &'a str, upstream: bool) -> ToolFacts<'a> {
        ToolFacts { name, upstream, read_only: self.read_only, sensitive: self.sensitive }
    }
}
