//! Reading what a server sends, by whichever transport. An answer that does not parse becomes its request's error.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};
use rmcp::{
    ErrorData,
    model::{ErrorCode, RequestId, ServerJsonRpcMessage},
};

pub(super) const MAX_MESSAGE: usize = 64 << 20;
/// Of an error that we put in the place of an answer.
pub(super) const NO_ANSWER: ErrorCode = ErrorCode(-31999);

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*|[{}\[\]]"#).expect("a fixed pattern"));

/// The error says why it does not parse.
pub(super) fn parse(text: &str) -> Result<ServerJsonRpcMessage, String> {
    let text = with_long_integers_quoted(text.trim_start_matches('\u{feff}'));
    serde_json::from_str(&text).or_else(|_| {
        let mended = with_whole_characters(&text);
        let json: serde_json::Value =
            serde_json::from_str(&mended).map_err(|error| format!("it is not JSON: {error}"))?;
        serde_json::from_value(json)
            .map_err(|_| format!("it is no JSON-RPC message: {}", crate::text::shorten(&mended, 300)))
    })
}

/// `why` follows the server's name in a sentence.
pub(super) fn in_place_of_answer(request: RequestId, why: &str) -> ServerJsonRpcMessage {
    ServerJsonRpcMessage::error(ErrorData::new(NO_ANSWER, why.to_owned(), None), Some(request))
}

pub(super) fn unreadable(request: RequestId, why: &str) -> ServerJsonRpcMessage {
    in_place_of_answer(request, &format!("gave an answer that does not parse: {why}"))
}

/// What can be told of a message that does not parse.
#[derive(Default)]
pub(super) struct Remains {
    pub is_answer: bool,
    pub id: Option<RequestId>,
}

impl Remains {
    pub fn of(text: &str) -> Self {
        let (mut remains, mut depth, mut last) = (Self::default(), 0, "");
        for token in TOKEN.find_iter(text).map(|token| token.as_str()) {
            match token {
                "{" | "[" => depth += 1,
                "}" | "]" => depth -= 1,
                _ if depth != 1 => {}
                "\"result\"" | "\"error\"" => remains.is_answer = true,
                value if last == "\"id\"" => remains.id = serde_json::from_str(value).ok(),
                _ => {}
            }
            last = if depth == 1 { token } else { "" };
        }
        remains.is_answer &= remains.id.is_some() || text.contains("\"jsonrpc\"") || depth > 0;
        remains
    }
}

/// JavaScript cuts a text between the two halves of an emoji, and writes the half that is left as an escape.
fn with_whole_characters(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})|\\.")
            .expect("a fixed pattern")
    });
    ESCAPE.replace_all(text, |found: &Captures<'_>| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned())
}

/// An integer of more than 64 bits would be rounded. As a text, it keeps every digit.
fn with_long_integers_quoted(text: &str) -> Cow<'_, str> {
    static LONG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[0-9]{19}").expect("a fixed pattern"));
    if !LONG.is_match(text) || !text.contains("\"structuredContent\"") {
        return text.into();
    }
    TOKEN.replace_all(text, |found: &Captures<'_>| match &found[0] {
        number if is_too_long(number) => format!("\"{number}\""),
        other => other.to_owned(),
    })
}

fn is_too_long(token: &str) -> bool {
    let is_integer = token.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
    is_integer && token.parse::<i64>().is_err() && token.parse::<u64>().is_err()
}
