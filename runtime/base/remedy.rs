//! What the operator can do about an error. The library names commands and flags here and nowhere else.

use std::fmt;

use crate::base::text::shell_word;

/// A step that mends an error, for a host that has its own way to offer it. It displays as a command line in backticks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Give a permission. With no skill, for one run of the command. With `commands`, to a model's code too.
    Allow {
        skill: Option<String>,
        permission: Permission,
        value: String,
        commands: bool,
    },
    /// Let a skill's rule hold for the code that a model writes.
    AllowCommands {
        skill: String,
    },
    /// Review a skill and write its rule.
    Approve {
        skill: String,
    },
    Reveal {
        skill: String,
    },
    /// Pin this package for a skill, or else those that its bundle needs.
    PinPackages {
        skill: String,
        package: Option<String>,
    },
    Doctor,
    /// With no skill, for one run of the command.
    RaiseLimit {
        skill: Option<String>,
        limit: FlagLimit,
        /// A value to try, where the present one is known.
        to: Option<String>,
    },
    TrustProject,
    Enable {
        skill: String,
    },
    /// Take skills from a folder: this one, or one that the operator chooses.
    LoadSkills {
        folder: Option<String>,
    },
    List,
    Inspect,
    NewSkill,
    Build,
    Exec,
    Call,
    Install,
    InstallLocked,
    ChooseByName,
    ChooseByPath,
    Update,
    Remove,
    SetUpPython {
        again: bool,
    },
    SetUpEmbeddingsAgain,
    UseOwnModel,
    NameServersFile,
    LogIn {
        server: String,
    },
    Refresh,
    NameProvider,
    EditWorkflows,
    AddWorkflow {
        template: String,
    },
}

/// What a grant can give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Permission {
    Read,
    Write,
    Net,
    Secret,
    Tool,
    /// It has no value.
    Native,
}

/// The limits that can be raised without editing the policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FlagLimit {
    Time,
    Memory,
}

impl Permission {
    fn with(self, value: &str) -> String {
        if self == Self::Native { self.flag().into() } else { format!("{} {}", self.flag(), shell_word(value)) }
    }

    fn flag(self) -> &'static str {
        match self {
            Self::Read => "--read",
            Self::Write => "--write",
            Self::Net => "--net",
            Self::Secret => "--secret",
            Self::Tool => "--tool",
            Self::Native => "--native",
        }
    }
}

impl Remedy {
    /// No quoting makes a value with a backtick or a control character safe to paste, so such a one is not shown.
    pub(crate) fn shows_its_value(&self) -> bool {
        !matches!(self, Self::Allow { value, .. } if value.contains(|c: char| c == '`' || c.is_control()))
    }

    fn command_line(&self) -> String {
        match self {
            Self::Allow { permission, .. } if !self.shows_its_value() => permission.flag().into(),
            Self::Allow { skill: None, permission, value, .. } => permission.with(value),
            Self::Allow { skill: Some(skill), permission, value, commands } => {
                let commands = if *commands { " --commands" } else { "" };
                format!("skillcell allow {skill} {}{commands}", permission.with(value))
            }
            Self::AllowCommands { skill } => format!("skillcell allow {skill} --commands"),
            Self::Approve { skill } => format!("skillcell allow {skill}"),
            Self::Reveal { skill } => format!("skillcell allow {skill} --reveal"),
            Self::PinPackages { skill, package: None } => format!("skillcell allow {skill} --packages"),
            Self::PinPackages { skill, package: Some(package) } => {
                format!("skillcell allow {skill} --package {}", shell_word(package))
            }
            Self::Doctor => "skillcell doctor".into(),
            Self::RaiseLimit { skill, limit, to } => {
                let (flag, value) = match limit {
                    FlagLimit::Time => ("--timeout", "TIME"),
                    FlagLimit::Memory => ("--memory", "SIZE"),
                };
                let command = skill.as_ref().map(|skill| format!("skillcell allow {skill} ")).unwrap_or_default();
                format!("{command}{flag} {}", to.as_deref().unwrap_or(value))
            }
            Self::TrustProject => "skillcell allow --project".into(),
            Self::Enable { skill } => format!("skillcell enable {skill}"),
            Self::LoadSkills { folder: Some(folder) } => format!("--skills {}", shell_word(folder)),
            Self::LoadSkills { folder: None } => "--skills".into(),
            Self::List => "skillcell list".into(),
            Self::Inspect => "skillcell inspect SKILL".into(),
            Self::NewSkill => "skillcell new NAME".into(),
            Self::Build => "skillcell build".into(),
            Self::Exec => "skillcell exec".into(),
            Self::Call => "skillcell call".into(),
            Self::Install => "skillcell install".into(),
            Self::InstallLocked => "skillcell install --locked".into(),
            Self::ChooseByName => "--skill".into(),
            Self::ChooseByPath => "--path".into(),
            Self::Update => "skillcell update".into(),
            Self::Remove => "skillcell remove".into(),
            Self::SetUpPython { again: false } => "skillcell setup python".into(),
            Self::SetUpPython { again: true } => "skillcell setup python --force".into(),
            Self::SetUpEmbeddingsAgain => "skillcell setup embeddings --force".into(),
            Self::UseOwnModel => "--from".into(),
            Self::NameServersFile => "--mcp-config".into(),
            Self::LogIn { server } => format!("skillcell login {server}"),
            Self::Refresh => "skillcell refresh".into(),
            Self::NameProvider => "--provider NAME".into(),
            Self::EditWorkflows => "skillcell workflow".into(),
            Self::AddWorkflow { template } => format!("skillcell workflow add --template {template}"),
        }
    }
}

/// Make the commands in a hint work on this policy file, and not on the user's.
pub(crate) fn name_policy(hint: &mut String, file: &str) {
    let starts: Vec<_> = hint.match_indices("`skillcell allow ").map(|(start, _)| start + 1).collect();
    for start in starts.into_iter().rev() {
        if let Some(length) = hint[start..].find('`') {
            hint.insert_str(start + length, &format!(" --policy {}", shell_word(file)));
        }
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.command_line())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allow(value: &str) -> String {
        let skill = Some("demo".into());
        Remedy::Allow { skill, permission: Permission::Read, value: value.into(), commands: false }.to_string()
    }

    #[test]
    fn a_value_is_quoted_for_a_shell_or_left_out() {
        assert_eq!(allow("/a b"), "`skillcell allow demo --read '/a b'`");
        assert_eq!([allow("/a`b"), allow("/a\nb")], ["`--read`", "`--read`"]);
    }
}
