//! Part of a host: some methods, and the paths below a prefix.

use percent_encoding::percent_decode_str;

#[rustfmt::skip]
const METHODS: [&str; 16] = [
    "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "QUERY",
    "PROPFIND", "PROPPATCH", "REPORT", "MKCOL", "COPY", "MOVE", "SEARCH",
];
const MAX_PREFIX: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct HostPart {
    /// In the order of `METHODS`. With none, it is every method.
    pub methods: Vec<&'static str>,
    /// Empty, or whole segments with a `/` before each.
    pub prefix: String,
}

impl HostPart {
    /// `methods` has commas between them. Either may be empty.
    pub fn parse(methods: &str, path: &str) -> Result<Self, &'static str> {
        let named: Vec<_> = methods.split([',', ' ']).filter(|name| !name.is_empty()).collect();
        if named.iter().any(|name| method(&name.to_ascii_uppercase()).is_none()) {
            return Err("only HTTP methods can stand before the host, as in `GET,POST api.example.com`");
        }
        let is_named = |known: &&str| named.iter().any(|name| name.eq_ignore_ascii_case(known));
        let prefix = path.strip_suffix('/').unwrap_or(path);
        if prefix.contains('*') {
            return Err("a path covers all that lies below it, and takes no `*`");
        }
        if prefix.contains(['?', '#']) {
            return Err("a path takes no query and no `#`");
        }
        if !is_prefix(prefix) {
            return Err("write its path as a request has it, percent-encoded, with no `.`, `..` or `//`");
        }
        Ok(Self { methods: METHODS.into_iter().filter(is_named).collect(), prefix: prefix.into() })
    }

    /// None stands for a method or a path that the request leaves in doubt.
    pub fn matches(&self, method: Option<&str>, path: Option<&str>) -> bool {
        let has_method = self.methods.is_empty() || method.is_some_and(|method| self.methods.contains(&method));
        has_method && (self.prefix.is_empty() || path.is_some_and(|path| self.has_path(path)))
    }

    fn has_path(&self, path: &str) -> bool {
        self.prefix.is_empty() || path.strip_prefix(&self.prefix).is_some_and(has_one_reading)
    }

    /// The requests that both match, if there are any.
    pub fn meet(&self, other: &Self) -> Option<Self> {
        let deeper = if self.has_path(&other.prefix) { other } else { other.has_path(&self.prefix).then_some(self)? };
        let methods = match (&self.methods[..], &other.methods[..]) {
            ([], only) | (only, []) => only.to_vec(),
            (own, others) => {
                let both: Vec<_> = own.iter().copied().filter(|method| others.contains(method)).collect();
                (!both.is_empty()).then_some(both)?
            }
        };
        Some(Self { methods, prefix: deeper.prefix.clone() })
    }

    pub fn depth(&self) -> usize {
        self.prefix.matches('/').count()
    }

    /// A part that matches a request, with at most `depth` segments of its path.
    pub fn around(name: Option<&str>, path: Option<&str>, depth: usize) -> Self {
        let path = path.filter(|path| has_one_reading(path)).unwrap_or_default();
        let mut prefix = String::new();
        for segment in path.split('/').skip(1).take(depth) {
            let longer = format!("{prefix}/{segment}");
            if !is_prefix(&longer) {
                break;
            }
            prefix = longer;
        }
        Self { methods: name.and_then(method).into_iter().collect(), prefix }
    }
}

pub(super) fn method(name: &str) -> Option<&'static str> {
    METHODS.into_iter().find(|known| *known == name)
}

/// A prefix is compared letter for letter, so it may have an encoded `/`, as GitLab's and npm's addresses do.
fn is_prefix(prefix: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~%!$&()+,=:@".contains(&byte);
    let with_slashes = prefix.replace("%2F", "/").replace("%2f", "/");
    prefix.len() <= MAX_PREFIX
        && prefix.bytes().all(is_plain)
        && !prefix.ends_with('/')
        && has_one_reading(&with_slashes)
}

/// Whether every server takes these segments for the same ones, however it decodes and tidies them.
pub(super) fn has_one_reading(segments: &str) -> bool {
    match segments.strip_suffix('/').unwrap_or(segments) {
        "" => true,
        segments => segments.strip_prefix('/').is_some_and(|segments| segments.split('/').all(is_one_name)),
    }
}

fn is_one_name(segment: &str) -> bool {
    // Bad UTF-8 may be an overlong `.` or `/`, and a `%` that is left may be decoded a second time.
    let Ok(decoded) = percent_decode_str(segment).decode_utf8() else { return false };
    // Some servers turn the wide forms of `.` and `/` into the plain ones.
    let name = icu_normalizer::ComposingNormalizerBorrowed::new_nfkc().normalize(&decoded);
    let is_special = |c: char| c.is_control() || "/\\%;?#".contains(c);
    !name.contains(is_special) && !name.chars().all(|c| c == '.' || c == '+' || c.is_whitespace())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_holds_whole_segments_and_no_spelling_that_leaves_it() {
        let part = HostPart::parse("", "/repos/acme/").unwrap();
        let has = |path: &str| part.matches(Some("GET"), Some(path));
        for below in ["", "/", "/site", "/site/", "/a%20b/caf%C3%A9", "/.github/v1..v2", "/@scope/x:y"] {
            assert!(has(&format!("/repos/acme{below}")), "{below}");
        }
        let leaving = "x %2Fx ;x /.. /../b /%2e%2e/b /.%2E/b /..%2fb /x%2f..%2f..%2fb /..%5cb /..\\b /..;/b /%252e%252e/b //b \
                       /./b /%c0%ae%c0%ae/b /%EF%BC%8E%EF%BC%8E/b /..%EF%BC%8Fb /..%20/b /..%00/b /%u002e%u002e/b /..%3F /.../b";
        for below in leaving.split_whitespace() {
            assert!(!has(&format!("/repos/acme{below}")), "{below}");
        }
        for path in ["/repos", "/repos/Acme", "/repos/%61cme", "//repos/acme", "/x/../repos/acme"] {
            assert!(!has(path), "{path}");
        }
    }
}
