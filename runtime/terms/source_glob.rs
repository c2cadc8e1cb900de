//! A pattern for where skills may be installed from.

use std::{fmt, str::FromStr};

use globset::{GlobBuilder, GlobMatcher};

/// `*` stays within one name or one part of an address, and `**` takes any number of names.
#[derive(Clone, Debug)]
pub(crate) struct SourceGlob {
    written: String,
    matcher: GlobMatcher,
}

impl SourceGlob {
    /// `location` is a git URL with no password in it, or a path with no link in it.
    pub fn matches(&self, location: &str) -> bool {
        // A server or git could read these as another place than they seem to name.
        let is_doubtful = location.split(['/', ':']).any(|name| name == "..")
            || (!location.starts_with('/') && location.contains(['%', '\\', '?', '#']));
        // Else `**` could take in an `@`, and what the pattern means as the host would be a user's name.
        let names_a_user_alike = users(location) == users(&self.written);
        !is_doubtful && names_a_user_alike && self.matcher.is_match(in_parts(location))
    }
}

/// How many `@` stand before the host.
fn users(address: &str) -> usize {
    let after_scheme = address.split_once("://").map_or(address, |(_, rest)| rest);
    after_scheme.chars().take_while(|letter| *letter != '/').filter(|letter| *letter == '@').count()
}

/// So that no `*` reaches from a user into a host, or from a host into a path.
fn in_parts(text: &str) -> String {
    let text = text.trim_end_matches('/');
    text.strip_suffix(".git").unwrap_or(text).replace("://", ":").replace(':', "/:/").replace('@', "/@/")
}

impl FromStr for SourceGlob {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let whole = match written.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, user)) => format!("{}/{rest}", globset::escape(&user.to_string_lossy())),
            None if written.starts_with('/') || written.contains(':') => written.into(),
            None => {
                return Err(format!(
                    "`{written}` is no whole address or path; write one like `https://github.com/acme/*`"
                ));
            }
        };
        let glob = GlobBuilder::new(&in_parts(&whole)).literal_separator(true).build();
        let glob = glob.map_err(|error| format!("`{written}` is no pattern: {}", error.kind()))?;
        Ok(Self { written: written.into(), matcher: glob.compile_matcher() })
    }
}

impl fmt::Display for SourceGlob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

impl PartialEq for SourceGlob {
    fn eq(&self, other: &Self) -> bool {
        self.written == other.written
    }
}

crate::as_string!(SourceGlob);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_takes_only_what_it_seems_to() {
        for (pattern, location, is_taken) in [
            ("https://github.com/acme/*", "https://github.com/acme/skills.git", true),
            ("https://github.com/acme/skills.git", "https://github.com/acme/skills/", true),
            ("https://github.com/acme/*", "https://github.com/acme-evil/skills.git", false),
            ("https://github.com/acme/*", "http://github.com/acme/skills.git", false),
            ("https://github.com/acme/**", "https://github.com/acme/../evil/skills.git", false),
            ("https://github.com/acme/**", "https://github.com/acme/%2e%2e/evil/skills.git", false),
            ("https://*.example.com/**", "https://git.example.com/team/skills.git", true),
            ("https://*.example.com/**", "https://evil.test/.example.com/skills.git", false),
            ("https://*.example.com/**", "https://evil.test?.example.com/skills.git", false),
            ("git@*.example.com:team/*", "git@git.example.com:team/skills.git", true),
            ("git@*.example.com:team/*", "git@evil.test:.example.com:team/skills.git", false),
            ("ssh://git.example.com*/**", "ssh://git.example.com@evil.test/skills.git", false),
            ("https://git.example.com/**", "https://git.example.com@evil.test/skills.git", false),
            ("ssh://git@example.com/**", "ssh://git@example.com@evil.test/skills.git", false),
            ("ssh://git@example.com/**", "ssh://git@example.com/@team/skills.git", true),
            ("https://git.example.com/**", "https://git.example.com:443@evil.test/skills.git", false),
            ("/srv/skills/**", "/srv/skills/100% ours.zip", true),
            ("/srv/skills/**", "/srv/skills-other/notes", false),
        ] {
            assert_eq!(pattern.parse::<SourceGlob>().unwrap().matches(location), is_taken, "{pattern} {location}");
        }
    }
}
