//! Refusals, and how they are put into words.

use serde::Serialize;

use crate::{ByteSize, Cause, Error, Need, Permission, Remedy, SkillName, base::text};

/// Who refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Refuser {
    /// The skill did not ask for it.
    Manifest,
    /// The operator did not allow it, or denied it.
    Policy,
    /// The session, or a skill or step further up, does not have it.
    Caller,
    /// No cell can ever have it.
    Sandbox,
}

/// How a denial tells the operator to allow something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HintStyle {
    /// `skillcell allow SKILL --read PATH`, which holds for that one skill.
    #[default]
    Rule,
    /// `--read PATH`, for a command that runs once.
    Flag,
}

/// One thing that a call was refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Denial {
    pub message: String,
    /// The narrowest thing that would allow it, or that nothing would.
    pub hint: String,
    /// The hint as a step, if one would allow it.
    #[serde(skip)]
    pub remedy: Option<Remedy>,
    pub by: Refuser,
    /// How often it was tried.
    pub count: u64,
    /// The path, if it is for reading one.
    #[serde(skip)]
    pub(crate) unread: Option<String>,
    /// The folder, if it is for a list that has only the way down.
    #[serde(skip)]
    pub(crate) listed_in_part: Option<String>,
}

/// What was tried: a verb, which the audit log may have, and its object, which may be an argument's value.
#[derive(Clone, Copy)]
pub(crate) struct Act<'a> {
    pub verb: &'static str,
    pub object: &'a str,
}

impl<'a> Act<'a> {
    pub const LIST_IN_PART: &'static str = "list all of";

    pub fn new(verb: &'static str, object: &'a str) -> Self {
        Self { verb, object }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Refusal {
    pub(super) by: Refuser,
    pub(super) reason: String,
    pub(super) advice: Advice,
    /// What would allow it, if nothing but the skill's own share of the policy refuses.
    pub need: Option<Box<Need>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Advice {
    /// With `commands`, the rule would also have to hold for a model's code.
    Allow {
        skill: SkillName,
        permission: Permission,
        value: String,
        commands: bool,
    },
    AllowCommands(SkillName),
    Words(String),
}

pub(super) const NOTHING: &str = "nothing would allow it";

impl Refusal {
    pub(super) fn new(by: Refuser, reason: impl Into<String>, advice: impl Into<String>) -> Self {
        Self { by, reason: reason.into(), advice: Advice::Words(advice.into()), need: None }
    }

    /// Something that the sandbox never does.
    pub fn never(reason: &str) -> Self {
        Self::new(Refuser::Sandbox, reason, NOTHING)
    }

    /// Something that a step above left out of this list.
    pub fn not_handed_down(list: &str) -> Self {
        Self::new(
            Refuser::Caller,
            "its caller does not hand it down",
            format!("name it in the `{list}` of each step above"),
        )
    }

    /// A change whose old content would go past this size.
    pub fn too_large_to_keep(limit: ByteSize) -> Self {
        let reason = format!("keeping its old content would take the call's changes past {limit}");
        Self::new(Refuser::Policy, reason, "raise `changes.size` in the policy")
    }

    pub fn not_kept(cause: &std::io::Error) -> Self {
        Self::new(
            Refuser::Policy,
            format!("its old content cannot be kept in skillcell's store: {cause}"),
            "make room there, or give up undoing with `changes: {keep: false}` in the policy",
        )
    }

    pub fn instead(mut self, advice: &str) -> Self {
        if let Advice::Words(words) = &mut self.advice {
            *words = format!("{words}; {advice}");
        }
        self
    }

    pub fn because(mut self, reason: impl Into<String>) -> Self {
        self.reason = reason.into();
        self
    }

    /// What would allow it, in words and as a step.
    pub fn advice(self, style: HintStyle) -> (String, Option<Remedy>) {
        self.advice.in_style(style)
    }

    pub fn into_denial(self, subject: &str, Act { verb, object }: Act<'_>, style: HintStyle) -> Denial {
        let (hint, remedy) = self.advice.in_style(style);
        let unread = (verb == "read").then(|| object.to_owned());
        let listed_in_part = (verb == Act::LIST_IN_PART).then(|| object.to_owned());
        let object = text::one_line(&text::shorten(object, 1024));
        Denial {
            message: format!("{subject} may not {verb} {object}: {}", self.reason),
            hint,
            remedy,
            by: self.by,
            count: 1,
            unread,
            listed_in_part,
        }
    }
}

impl Advice {
    fn in_style(self, style: HintStyle) -> (String, Option<Remedy>) {
        let remedy = match self {
            Self::Words(words) => return (words, None),
            Self::AllowCommands(skill) => Remedy::AllowCommands { skill: skill.to_string() },
            Self::Allow { skill, permission, value, commands } => {
                let skill = (style == HintStyle::Rule).then(|| skill.to_string());
                Remedy::Allow { skill, permission, value, commands }
            }
        };
        let hint = match &remedy {
            _ if !remedy.shows_its_value() => format!("only {remedy} with that value would allow it"),
            Remedy::Allow { skill: None, .. } => format!("allow it with {remedy}"),
            _ => format!("the operator can allow it with {remedy}"),
        };
        (hint, Some(remedy))
    }
}

impl From<Denial> for Error {
    fn from(denial: Denial) -> Self {
        Error { remedy: denial.remedy.map(Box::new), ..Error::denied(Cause::Denied, denial.message).hint(denial.hint) }
    }
}

impl Denial {
    pub(crate) fn is_repeated_by(&self, error: Option<&crate::Error>) -> bool {
        error.is_some_and(|error| error.message.contains(&self.message))
    }
}
