//! What a skill lacks, where the operator's word alone would give it.

use serde::{Deserialize, Serialize};

use crate::{Allow, HostPattern, SecretScope, ToolGlob, VariableName, base::text, policy::inside};

/// One permission, in the unit in which it is offered to the operator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Need {
    /// An absolute path with no link in it.
    Read(String),
    Write(String),
    Net(HostPattern),
    /// Sending this secret there, in a header.
    Secret(VariableName, HostPattern),
    /// One tool, by its full name.
    Tool(ToolGlob),
    Native,
}

impl Need {
    pub fn as_allow(&self) -> Allow {
        let mut allow = Allow::default();
        match self.clone() {
            Self::Read(path) => allow.read.push(path.into()),
            Self::Write(path) => allow.write.push(path.into()),
            Self::Net(host) => allow.net.push(host),
            Self::Secret(name, host) => allow.secrets.push((name, SecretScope { hosts: vec![host], query: false })),
            Self::Tool(tool) => allow.tools.push(tool),
            Self::Native => allow.native = true,
        }
        allow
    }

    /// Whether allowing this allows that too.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Write(own), Self::Read(path) | Self::Write(path)) | (Self::Read(own), Self::Read(path)) => {
                inside(own, path).is_some()
            }
            (Self::Net(own), Self::Net(host)) => own.covers(host),
            (Self::Secret(name, own), Self::Secret(other_name, host)) => name == other_name && own.covers(host),
            _ => self == other,
        }
    }

    /// Whether a no to this is a no to that too. Writing includes reading.
    pub(crate) fn rules_out(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Read(own), Self::Read(path) | Self::Write(path)) | (Self::Write(own), Self::Write(path)) => {
                inside(own, path).is_some() || inside(path, own).is_some()
            }
            (Self::Write(_), Self::Read(_)) => false,
            _ => self.covers(other) || other.covers(self),
        }
    }
}

/// What comes after "may it". All that a skill chose is in quotes.
impl std::fmt::Display for Need {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let requests = |host: &HostPattern| {
            let (methods, address) = host.methods_and_address();
            format!("{} requests to {}", if methods.is_empty() { "any" } else { &methods }, text::quoted(&address))
        };
        let place = |path: &str| {
            let kind = if std::path::Path::new(path).is_dir() { "everything in the folder " } else { "" };
            format!("{kind}{}", text::quoted(path))
        };
        match self {
            Self::Read(path) => write!(f, "read {}", place(path)),
            Self::Write(path) => write!(f, "read and write {}", place(path)),
            Self::Net(host) => write!(f, "send {}", requests(host)),
            Self::Secret(name, host) => write!(f, "put the secret {} into {}", text::quoted(name), requests(host)),
            Self::Tool(tool) => write!(f, "call the tool {}", text::quoted(tool.as_str())),
            Self::Native => write!(f, "run this machine's programs, confined to what it is granted"),
        }
    }
}
