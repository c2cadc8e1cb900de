//! A guest holds a placeholder. The value goes in on the way out, and comes out again on the way back.

use std::collections::BTreeSet;

use base64::{Engine, prelude::BASE64_STANDARD};
use hyper::{
    HeaderMap,
    header::{self, HeaderName, HeaderValue},
    http::request::Parts,
};
use memchr::memmem;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{
    Call, Result,
    policy::{Act, Refusal},
    terms::{Endpoint, Outgoing},
};

/// No encoding of a URL or of JSON changes these characters.
pub(super) const PREFIX: &str = "skillcell-secret.";
pub(super) const ONLY_IN_HEAD: &str = "secrets go only into the values of headers, or into the query";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(crate) fn placeholder(name: &str) -> String {
    format!("{PREFIX}{name}.")
}

pub(super) fn stray(bytes: &[u8]) -> bool {
    memmem::find(bytes, PREFIX.as_bytes()).is_some()
}

/// The secrets whose placeholders these headers hold.
pub(super) fn named_in(headers: &HeaderMap) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for (header, value) in headers {
        let written = String::from_utf8_lossy(value.as_bytes());
        let text = basic_pair(header, &written).map_or(written.to_string(), |(_, pair)| pair);
        names.extend(text.split(PREFIX).skip(1).filter_map(|part| part.split('.').next()).map(String::from));
    }
    names
}

/// The user and the password of `Authorization: Basic`, as they are written and decoded.
fn basic_pair<'a>(header: &HeaderName, value: &'a str) -> Option<(&'a str, String)> {
    let (scheme, encoded) = value.split_once(' ')?;
    let is_basic = header == header::AUTHORIZATION && scheme.eq_ignore_ascii_case("basic");
    let pair = is_basic.then(|| BASE64_STANDARD.decode(encoded).ok())??;
    Some((encoded, String::from_utf8_lossy(&pair).into()))
}

pub(super) fn misplaced(call: &Call, endpoint: &Endpoint, why: &str) -> crate::Error {
    call.refuse(Refusal::never(why), Act::new("send a secret to", &endpoint.to_string()))
}

/// The text without the values of the call's secrets.
pub(crate) fn redact(call: &Call, text: String) -> String {
    Secrets::of(call).scrub(text.as_bytes()).map_or(text, |clean| String::from_utf8_lossy(&clean).into())
}

/// Each form in which a value may come back, with what the guest sees in its place.
pub(super) struct Secrets {
    forms: Vec<(String, String)>,
    sent: bool,
}

impl Secrets {
    pub fn of(call: &Call) -> Self {
        let values = call
            .grant()
            .summary()
            .secrets
            .iter()
            .filter_map(|name| Some((call.caller().secret(name)?, placeholder(name))));
        let forms = |(value, placeholder): (String, String)| {
            let json = serde_json::Value::from(&*value).to_string();
            let json = &json[1..json.len() - 1];
            [utf8_percent_encode(&value, ESCAPED).to_string(), json.replace('/', "\\/"), json.into(), value]
                .map(|form| (form, placeholder.clone()))
        };
        Self { forms: values.flat_map(forms).collect(), sent: false }
    }

    /// Put the values into the headers and the query, and leave the request in the form that goes on the wire.
    pub fn fill(&mut self, call: &Call, request: &Outgoing, head: &mut Parts, body: &[u8]) -> Result<()> {
        let misplaced = |why| misplaced(call, &request.endpoint, why);
        if stray(body) || stray(head.uri.path().as_bytes()) || head.headers.keys().any(|name| stray(name.as_ref())) {
            return Err(misplaced(ONLY_IN_HEAD));
        }
        for (name, value) in &mut head.headers {
            let written = String::from_utf8_lossy(value.as_bytes());
            let filled = match basic_pair(name, &written) {
                Some((encoded, pair)) if stray(pair.as_bytes()) => {
                    let filled = BASE64_STANDARD.encode(self.fill_text(call, request, &pair, false)?);
                    self.forms.push((filled.clone(), encoded.into()));
                    format!("Basic {filled}")
                }
                _ if stray(value.as_bytes()) => self.fill_text(call, request, &written, false)?,
                _ => continue,
            };
            *value = HeaderValue::try_from(filled)
                .map_err(|_| misplaced("the secret's value has a character that no header can hold"))?;
            value.set_sensitive(true);
        }
        let query = head.uri.query().map(|query| self.fill_text(call, request, query, true)).transpose()?;
        let target = query.map_or_else(|| head.uri.path().into(), |query| format!("{}?{query}", head.uri.path()));
        head.uri = target.parse().map_err(|_| misplaced("the address is too long with it"))?;
        if self.sent {
            // A copy that comes back compressed or in pieces would not be found.
            head.headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
            head.headers.remove(header::RANGE);
        }
        Ok(())
    }

    fn fill_text(&mut self, call: &Call, request: &Outgoing, text: &str, in_query: bool) -> Result<String> {
        let mut parts = text.split(PREFIX);
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (name, rest) = part.split_once('.').unwrap_or((part, ""));
            let object = format!("{name} to {}", request.endpoint);
            let refuse = |refusal| call.refuse(refusal, Act::new("send the secret", &object));
            call.grant().check_secret(name, request, in_query).map_err(refuse)?;
            let value = call.caller().secret(name).ok_or_else(|| {
                refuse(Refusal::never("it has no value").instead("set the variable where skillcell runs"))
            })?;
            filled.extend([&if in_query { utf8_percent_encode(&value, ESCAPED).to_string() } else { value }, rest]);
            self.sent = true;
        }
        Ok(filled)
    }

    pub fn scrub_headers(&self, headers: &mut HeaderMap) -> Result<(), Refusal> {
        if self.sent && headers.get(header::CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity") {
            return Err(Refusal::never(
                "it answered a request that held a secret in an encoding that cannot be searched for it",
            ));
        }
        let holds =
            |name: &&HeaderName| self.forms.iter().any(|(form, _)| name.as_str().contains(&form.to_ascii_lowercase()));
        for name in headers.keys().filter(holds).cloned().collect::<Vec<_>>() {
            headers.remove(name);
        }
        for value in headers.values_mut() {
            if let Some(clean) = self.scrub(value.as_bytes()) {
                *value = HeaderValue::try_from(clean).unwrap_or(HeaderValue::from_static(""));
            }
        }
        Ok(())
    }

    pub fn are_none(&self) -> bool {
        self.forms.is_empty()
    }

    /// How much of the start of a stream can be scrubbed by itself: no value crosses that point, whatever comes next.
    pub fn settled(&self, bytes: &[u8]) -> usize {
        let forms = || self.forms.iter().map(|(form, _)| form.as_bytes());
        let longest = forms().map(<[u8]>::len).max().unwrap_or(0);
        let crosses = |start: usize, cut: usize, form: &[u8]| {
            let seen = &bytes[start..bytes.len().min(start + form.len())];
            start + form.len() > cut && form.starts_with(seen)
        };
        let mut cut = bytes.len();
        while let Some(start) =
            (cut.saturating_sub(longest)..cut).find(|start| forms().any(|form| crosses(*start, cut, form)))
        {
            cut = start;
        }
        cut
    }

    /// None if there is nothing to take out.
    pub fn scrub(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        self.forms.iter().find(|(form, _)| memmem::find(bytes, form.as_bytes()).is_some())?;
        let (forms, placeholders): (Vec<_>, Vec<_>) = self.forms.iter().cloned().unzip();
        let finder =
            aho_corasick::AhoCorasick::builder().match_kind(aho_corasick::MatchKind::LeftmostLongest).build(forms);
        Some(finder.map(|finder| finder.replace_all_bytes(bytes, &placeholders)).unwrap_or_default())
    }
}

#[test]
fn a_stream_is_cut_only_where_no_value_can_cross() {
    let secrets = Secrets { forms: vec![("abab".into(), "X".into())], sent: true };
    let settled = |text: &str| secrets.settled(text.as_bytes());
    assert_eq!([settled("plain"), settled("xxa"), settled("xxaba"), settled("xababx")], [5, 2, 2, 6]);
    // Its end could start a second value, and a cut there would let the first one through.
    assert_eq!(settled("xxabab"), 2);
}
