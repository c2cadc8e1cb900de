//! The policy as the operator writes it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, de};

use crate::{
    Cause, Digest, Error, HostPattern, LimitSettings, PinnedPackages, Remedy, Result, SkillName, ToolGlob,
    VariableName,
    base::{
        disk,
        yaml::{self, Pairs},
    },
    terms::{Keeping, LogSettings, SourceGlob},
};

pub(super) const MAX_BYTES: usize = 16 << 20;

/// What the operator allows. It is empty by default.
///
/// ```
/// let by_hand = skillcell::Policy::default().read("/srv/docs");
/// assert_eq!(by_hand, skillcell::Policy::parse(b"defaults: {read: [/srv/docs]}")?);
/// # Ok::<(), skillcell::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    pub(super) defaults: Allow,
    pub(super) skills: Vec<Rule>,
    pub(super) deny: Deny,
    /// The upstream servers that may be used. Absent, it is all that are configured.
    #[serde(deserialize_with = "yaml::present")]
    pub(super) servers: Option<Vec<String>>,
    /// Tools that no wildcard hands to a delegate.
    pub(super) sensitive: Vec<ToolGlob>,
    /// Where skills may be installed from. Absent, it is anywhere.
    #[serde(deserialize_with = "yaml::present")]
    pub(super) sources: Option<Vec<SourceGlob>>,
    pub(super) changes: Keeping,
    pub(crate) log: LogSettings,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Deny {
    pub paths: Vec<PathBuf>,
    pub tools: Vec<ToolGlob>,
}

/// Serde cannot both flatten a struct and refuse unknown keys, so the keys of an `Allow` are spliced in.
macro_rules! with_allow_keys {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident { $($(#[$key_meta:meta])* $key:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        $visibility struct $name {
            $($(#[$key_meta])* $key: $type,)*
            #[serde(skip_serializing_if = "Vec::is_empty")]
            pub read: Vec<PathBuf>,
            /// Writing includes reading.
            #[serde(skip_serializing_if = "Vec::is_empty")]
            pub write: Vec<PathBuf>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            pub net: Vec<HostPattern>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            pub env: Vec<VariableName>,
            #[serde(skip_serializing_if = "Vec::is_empty", with = "secrets")]
            pub secrets: Vec<(VariableName, SecretScope)>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            pub tools: Vec<ToolGlob>,
            /// Scripts and command lines run with the machine's own programs, confined.
            #[serde(skip_serializing_if = "is_default")]
            pub native: bool,
            #[serde(skip_serializing_if = "is_default")]
            pub limits: LimitSettings,
        }
    };
}

with_allow_keys! {
    /// A set of permissions: the policy's defaults, one rule's, the grant flags or a session's ceiling.
    pub struct Allow {}
}

with_allow_keys! {
    struct WrittenRule {
        name: Option<SkillName>,
        digest: Option<Digest>,
        path: Option<PathBuf>,
        #[serde(deserialize_with = "yaml::present")]
        project: Option<PathBuf>,
        commands: bool,
        reveal: bool,
        packages: PinnedPackages,
        wheels: Vec<Digest>,
    }
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Where a secret's value may be sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct SecretScope {
    pub hosts: Vec<HostPattern>,
    /// In the query as well as in headers.
    #[serde(skip_serializing_if = "is_default")]
    pub query: bool,
}

/// More permissions for one skill.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "WrittenRule")]
pub struct Rule {
    pub name: SkillName,
    #[serde(flatten)]
    pub binding: Binding,
    /// The one project in which it holds. With none, it holds in all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<PathBuf>,
    #[serde(flatten)]
    pub allow: Allow,
    /// The skill's rules hold for code that a model writes too, and not only for the skill's own.
    #[serde(skip_serializing_if = "is_default")]
    pub commands: bool,
    /// Activation gives the path of a verified copy, for the agent's own unsandboxed shell.
    #[serde(skip_serializing_if = "is_default")]
    pub reveal: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub packages: PinnedPackages,
    /// Pure Python wheels, by their digests alone. New rules have `packages`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wheels: Vec<Digest>,
}

/// What a rule trusts, so that a skill that only takes a trusted name inherits nothing.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Binding {
    /// This content.
    Digest(Digest),
    /// Whatever lies in this folder, now or later.
    Path(PathBuf),
}

impl Rule {
    pub fn new(name: SkillName, binding: Binding, allow: Allow) -> Self {
        Self {
            name,
            binding,
            project: None,
            allow,
            commands: false,
            reveal: false,
            packages: Default::default(),
            wheels: Vec::new(),
        }
    }

    /// Whether it allows nothing at all.
    pub(crate) fn is_empty(&self) -> bool {
        *self
            == Self {
                project: self.project.clone(),
                ..Self::new(self.name.clone(), self.binding.clone(), Allow::default())
            }
    }
}

impl TryFrom<WrittenRule> for Rule {
    type Error = String;

    fn try_from(rule: WrittenRule) -> Result<Self, String> {
        let WrittenRule { name, digest, path, project, commands, reveal, packages, wheels, .. } = rule;
        let WrittenRule { read, write, net, env, secrets, tools, native, limits, .. } = rule;
        let name = name.ok_or("a rule has no `name`")?;
        // A relative path would start at whatever project there is, and so name every one.
        if project.as_deref().is_some_and(|project| !disk::is_anchored(project)) {
            return Err(format!(
                "`project` in the rule for `{name}` must be a folder's whole path, or start with `~/`"
            ));
        }
        let binding = match (digest, path) {
            (Some(digest), None) => Binding::Digest(digest),
            (None, Some(_)) if reveal => {
                return Err(format!("the rule for `{name}` needs a `digest` to have `reveal`"));
            }
            (None, Some(path)) => Binding::Path(path),
            _ => {
                return Err(format!(
                    "the rule for `{name}` needs either a `digest` or a `path`; {} writes one",
                    Remedy::Approve { skill: name.to_string() }
                ));
            }
        };
        let allow = Allow { read, write, net, env, secrets, tools, native, limits };
        Ok(Self { name, binding, project, allow, commands, reveal, packages, wheels })
    }
}

impl Policy {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        yaml::read(bytes, MAX_BYTES)
    }

    pub fn load(file: impl AsRef<Path>) -> Result<Self> {
        let file = file.as_ref();
        let bytes = std::fs::read(file).map_err(|error| Error::unreadable(file, error))?;
        Self::parse(&bytes).map_err(|error| error.at(file.display()))
    }

    /// It differs when the policy closes other paths to cells.
    pub(crate) fn closed_paths(&self) -> Digest {
        let trusted: Vec<_> = self
            .skills
            .iter()
            .map(|rule| &rule.binding)
            .filter(|binding| matches!(binding, Binding::Path(_)))
            .collect();
        Digest::of(format!("{:?}", (&self.deny.paths, &self.log.path, trusted)))
    }

    pub(crate) fn log_file(&self, by_default: PathBuf, user: Option<&Path>) -> PathBuf {
        self.log.path.as_ref().map_or(by_default, |path| disk::from_typed(path, "/".as_ref(), user))
    }

    /// The variables that it hands over or sends as secrets.
    pub(crate) fn variables(&self) -> impl Iterator<Item = &VariableName> {
        [&self.defaults].into_iter().chain(self.skills.iter().map(|rule| &rule.allow)).flat_map(Allow::variables)
    }

    /// Let every skill read this file or folder.
    pub fn read(mut self, path: impl Into<PathBuf>) -> Self {
        self.defaults.read.push(path.into());
        self
    }

    /// Let every skill read and write this file or folder.
    pub fn write(mut self, path: impl Into<PathBuf>) -> Self {
        self.defaults.write.push(path.into());
        self
    }

    /// Give every skill these permissions too.
    pub fn allow(mut self, allow: &Allow) -> Self {
        self.defaults.add(allow);
        self
    }

    pub fn rule(mut self, rule: Rule) -> Self {
        self.skills.push(rule);
        self
    }

    /// Keep every skill out of this file or folder, whatever else allows it.
    pub fn deny_path(mut self, path: impl Into<PathBuf>) -> Self {
        self.deny.paths.push(path.into());
        self
    }

    /// Keep everyone from these tools, whatever else allows them.
    pub fn deny_tools(mut self, tools: ToolGlob) -> Self {
        self.deny.tools.push(tools);
        self
    }
}

impl Allow {
    /// The union. For a limit that both set, `other` wins.
    pub fn add(&mut self, other: &Self) {
        fn extend<T: Clone + PartialEq>(own: &mut Vec<T>, other: &[T]) {
            for item in other {
                if !own.contains(item) {
                    own.push(item.clone());
                }
            }
        }
        extend(&mut self.read, &other.read);
        extend(&mut self.write, &other.write);
        extend(&mut self.net, &other.net);
        extend(&mut self.env, &other.env);
        for (name, scope) in &other.secrets {
            match self.secrets.iter_mut().find(|(own, known)| own == name && known.query == scope.query) {
                Some((_, known)) => extend(&mut known.hosts, &scope.hosts),
                None => self.secrets.push((name.clone(), scope.clone())),
            }
        }
        extend(&mut self.tools, &other.tools);
        self.native |= other.native;
        self.limits = self.limits.then(&other.limits);
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = &VariableName> {
        self.env.iter().chain(self.secrets.iter().map(|(name, _)| name))
    }

    pub(super) fn check(&self) -> Result<()> {
        match self.secrets.iter().find(|(name, _)| self.env.contains(name)) {
            None => Ok(()),
            Some((name, _)) => {
                Err(Error::invalid(Cause::Policy, format!("`{name}` is allowed both in `env` and as a secret"))
                    .hint("take it out of `env`, which would hand over its value"))
            }
        }
    }
}

/// `NAME: [hosts]`, or `NAME: {hosts: […], query: true}`.
mod secrets {
    use serde::{Deserializer, Serializer};

    use super::*;

    type Secrets = Vec<(VariableName, SecretScope)>;

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Secrets, D::Error> {
        Pairs::deserialize(deserializer).map(|pairs| pairs.0)
    }

    pub fn serialize<S: Serializer>(secrets: &Secrets, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(secrets.iter().map(|(name, scope)| (name, scope)))
    }

    impl<'de> Deserialize<'de> for SecretScope {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            deserializer.deserialize_any(Scope)
        }
    }

    struct Scope;

    impl<'de> de::Visitor<'de> for Scope {
        type Value = SecretScope;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a list of hosts, or `{hosts: […], query: true}`")
        }

        // The stock message would repeat the text, which is most likely the secret itself.
        fn visit_str<E: de::Error>(self, _: &str) -> Result<SecretScope, E> {
            Err(E::custom(
                "a secret takes a list of hosts, such as `[api.github.com]`; its value comes from the environment",
            ))
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, hosts: A) -> Result<SecretScope, A::Error> {
            Ok(SecretScope { hosts: Vec::deserialize(de::value::SeqAccessDeserializer::new(hosts))?, query: false })
        }

        fn visit_map<A: de::MapAccess<'de>>(self, keys: A) -> Result<SecretScope, A::Error> {
            #[derive(Deserialize)]
            #[serde(deny_unknown_fields)]
            struct Long {
                hosts: Vec<HostPattern>,
                #[serde(default)]
                query: bool,
            }
            let Long { hosts, query } = Long::deserialize(de::value::MapAccessDeserializer::new(keys))?;
            Ok(SecretScope { hosts, query })
        }
    }
}
