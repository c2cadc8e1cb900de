use std::{fmt, str::FromStr};

use serde::Serialize;

use crate::{Author, Need, SkillName, base::text};

/// What the operator is asked. It displays as a sentence in which the skill's own text is only ever in quotes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Question {
    pub skill: SkillName,
    pub author: Author,
    pub need: Need,
    /// Where `Always` would hold. None if the policy is in no file, and so that answer is not on offer.
    pub project: Option<String>,
    /// What `Always` would give a model's code beside the need, a phrase each: a rule holds for such code whole or not at all.
    pub also_given: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// Yes, until this call ends.
    Once,
    Session,
    /// Yes, by a rule for the skill's present content in this project.
    Always,
    /// It is not asked again in this session.
    No,
    /// Nobody answered. It is refused, and this call asks nothing more.
    Unanswered,
}

impl Question {
    /// Each with its words.
    pub fn choices(&self) -> Vec<(Answer, &'static str)> {
        let always = self.project.as_ref().map(|_| (Answer::Always, "Yes, always in this project"));
        let yes = [(Answer::Once, "Yes, once"), (Answer::Session, "Yes, for this session")];
        // Some clients start with the first one chosen.
        [(Answer::No, "No")].into_iter().chain(yes).chain(always).collect()
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { skill, need, .. } = self;
        match self.author {
            Author::Skill => write!(f, "The skill {skill} is running its own code.")?,
            Author::Model => write!(f, "The skill {skill} is running code that a model wrote.")?,
            Author::Operator => write!(f, "The skill {skill} is running code that you gave it.")?,
        }
        write!(f, " May it {need}?")?;
        if !self.also_given.is_empty() {
            let also = text::one_line(&text::visible(&self.also_given.join("; ")));
            write!(f, " With \"always\", a model's code gets the rest of the skill's rules too: it may {also}.")?;
        }
        Ok(())
    }
}

impl Answer {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Once => "once",
            Self::Session => "session",
            Self::Always => "always",
            Self::No => "no",
            Self::Unanswered => "none",
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.word())
    }
}

impl FromStr for Answer {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let all = [Self::Once, Self::Session, Self::Always, Self::No, Self::Unanswered];
        let found = all.into_iter().find(|answer| answer.word() == word);
        found.ok_or_else(|| format!("`{word}` is no answer; give `once`, `session`, `always`, `no` or `none`"))
    }
}

crate::as_string!(Answer);
