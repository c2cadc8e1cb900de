//! A request, as far as a grant has a say in it.

use percent_encoding::percent_decode_str;

use crate::{
    HostPattern,
    terms::{
        Endpoint,
        host_part::{self, HostPart},
    },
};

/// Frameworks take the method or the path from these, in place of the request's own.
const OTHER_METHOD: [&str; 3] = ["x-http-method-override", "x-http-method", "x-method-override"];
const OTHER_PATH: [&str; 4] = ["x-original-url", "x-original-uri", "x-rewrite-url", "x-forwarded-uri"];
/// A shorter value is no token, and would turn up in paths by chance.
const SHORTEST_HIDDEN: usize = 12;

#[derive(Clone, Debug)]
pub(crate) struct Outgoing {
    pub endpoint: Endpoint,
    pub method: String,
    path: String,
    /// How much of the path may be shown and stored.
    shown: usize,
    names_other_method: bool,
    names_other_path: bool,
}

impl Outgoing {
    /// `target` is the path with its query. The names of the headers are in lower case.
    pub fn new<'a>(endpoint: Endpoint, method: &str, target: &str, headers: impl Iterator<Item = &'a str>) -> Self {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        // To CGI and its heirs, `_` and `-` in a header's name are the same.
        let headers: Vec<_> = headers.filter(|name| name.starts_with('x')).map(|name| name.replace('_', "-")).collect();
        let has_header = |names: &[&str]| headers.iter().any(|header| names.contains(&header.as_str()));
        Self {
            endpoint,
            method: method.into(),
            path: path.into(),
            shown: path.len(),
            names_other_method: has_header(&OTHER_METHOD) || query.split(['&', ';']).any(names_method),
            names_other_path: has_header(&OTHER_PATH),
        }
    }

    /// Show the path only up to the segment in which this starts, be it percent-encoded or not. It may be a whole URL.
    pub fn hide(&mut self, value: &str) {
        let of_url = value.split_once("://").map(|(_, rest)| rest.split('?').next().unwrap_or_default());
        let value = of_url.map_or(value, |address| address.split_once('/').map_or("", |(_, path)| path));
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (value, shown) = (decoded(value), &self.path[..self.shown]);
        let path = decoded(shown);
        if let Some(start) = path.find(&value).filter(|_| value.len() >= SHORTEST_HIDDEN) {
            // An encoded `/` would make the count wrong.
            let has_same_segments = path.matches('/').count() == shown.matches('/').count();
            let segments_before = path[..start].matches('/').count().saturating_sub(1);
            let end = shown.match_indices('/').nth(segments_before).filter(|_| has_same_segments);
            self.shown = end.map_or(0, |(end, _)| end);
        }
    }

    pub fn shown_path(&self) -> String {
        let rest = if self.shown < self.path.len() { "/…" } else { "" };
        format!("{}{rest}", crate::text::shorten(&self.path[..self.shown], 500))
    }

    pub(super) fn sure_method(&self) -> Option<&str> {
        (!self.names_other_method).then_some(&self.method)
    }

    pub(super) fn sure_path(&self) -> Option<&str> {
        (!self.names_other_path).then_some(&self.path)
    }

    pub fn only_reads(&self) -> bool {
        matches!(self.sure_method(), Some("GET" | "HEAD" | "OPTIONS" | "TRACE" | "QUERY"))
    }

    /// Why no method or path in a grant can match it, if that is so.
    pub fn doubt(&self) -> Option<&'static str> {
        if self.names_other_method {
            Some("a header or its query names another method")
        } else if self.names_other_path {
            Some("a header names another path")
        } else {
            (!host_part::has_one_reading(&self.path)).then_some("a server could read its path as another")
        }
    }

    /// What to grant for it: its method and, if it reads, `depth` segments of its path. A change gets its whole path.
    pub fn unit(&self, depth: usize) -> HostPattern {
        let path = self.sure_path().filter(|path| host_part::has_one_reading(path)).map(|path| &path[..self.shown]);
        let part = HostPart::around(self.sure_method(), path, if self.only_reads() { depth } else { usize::MAX });
        HostPattern::part_of(self.endpoint.clone(), part)
    }
}

/// As PHP reads a name: without spaces before it, up to a NUL or a `[`, and with `_` for `.` and for a space.
fn names_method(parameter: &str) -> bool {
    let written = parameter.split('=').next().unwrap_or_default().replace('+', " ");
    let decoded = percent_decode_str(&written).decode_utf8_lossy().to_ascii_lowercase();
    let name = decoded.trim_start().split(['\0', '[']).next().unwrap_or_default().replace(['.', ' '], "_");
    name == "_method" || name == "$httpmethod" || OTHER_METHOD.contains(&name.as_str())
}

#[test]
fn a_variables_value_is_hidden_however_the_path_has_it() {
    let shown = |path: &str, value: &str| {
        let mut request = Outgoing::new(Endpoint::parse("a.test").unwrap(), "POST", path, std::iter::empty());
        request.hide(value);
        (request.shown_path(), request.unit(0).to_string())
    };
    assert_eq!(shown("/v1/bot123%3Along-token/send", "123:long-token"), ("/v1/…".into(), "POST a.test/v1".into()));
    assert_eq!(shown("/hooks/T0/long-token", "https://a.test/hooks/T0/long-token?wait=1").0, "/…");
    assert_eq!(shown("/a%2Fb/the-long-token", "the-long-token").0, "/…");
    assert_eq!(shown("/v1/items", "https://a.test/v1").0, "/v1/items");
}
