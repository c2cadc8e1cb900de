use std::{fmt, str::FromStr};

/// A pattern over full tool names in which `*` stands for any run of characters, such as `github__get_*`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolGlob(String);

impl ToolGlob {
    pub fn matches(&self, name: &str) -> bool {
        let Some((first, rest)) = self.0.split_once('*') else { return self.0 == name };
        let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
        let between = name.strip_prefix(first).and_then(|name| name.strip_suffix(last));
        between
            .is_some_and(|name| middle.split('*').try_fold(name, |name, part| Some(name.split_once(part)?.1)).is_some())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether some name matches both.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let ends = |glob: &'_ Self| Some((glob.0.split_once('*')?.0.to_owned(), glob.0.rsplit_once('*')?.1.to_owned()));
        match ends(self).zip(ends(other)) {
            Some(((a, y), (b, z))) => (a.starts_with(&b) || b.starts_with(&a)) && (y.ends_with(&z) || z.ends_with(&y)),
            None => self.matches(&other.0) || other.matches(&self.0),
        }
    }

    /// Whether it is a name that some tool could have.
    pub(crate) fn is_one_name(&self) -> bool {
        self.0.len() <= 200 && !self.0.contains(['*', '('])
    }

    pub(crate) fn is_wildcard(&self) -> bool {
        self.0.contains('*')
    }
}

impl FromStr for ToolGlob {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Inside the parentheses of a host's own tool, such as `Bash(git add:*)`, the host's syntax rules.
        let (name, detail) = text.split_once('(').unwrap_or((text, ")"));
        let plain = |c: char| c.is_alphanumeric() || "_-.:/*".contains(c);
        if !name.is_empty() && name.chars().all(plain) && detail.ends_with(')') && !detail.contains(char::is_control) {
            return Ok(Self(text.into()));
        }
        Err(format!("`{text}` is not a tool pattern; write `server__tool`, with `*` as the only wildcard"))
    }
}

impl fmt::Display for ToolGlob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

crate::as_string!(ToolGlob);
