//! An upstream's result as a tool's value.

use serde_json::{Value, json};

use crate::{Cause, Error, Result, base::text, upstream::variables::Keys};

const MAX_ERROR: usize = 4000;

/// Structured content if the text only repeats it, and the text, as JSON if it is that, if there is nothing else.
/// Otherwise all of `content`, beside `structuredContent`.
pub(super) fn value_of(server: &str, mut result: Value, keys: &Keys) -> Result<Value> {
    let mut take = |key: &str| result.get_mut(key).map(Value::take).filter(|value| !value.is_null());
    let (content, structured, failed) =
        (take("content"), take("structuredContent"), take("isError") == Some(true.into()));
    let blocks = match content {
        Some(Value::Array(blocks)) => blocks,
        None if structured.is_some() || failed => Vec::new(),
        _ => {
            let why = "gave an answer that does not parse: its result has no list `content`";
            return Err(Error::failed(Cause::Upstream, format!("the server `{server}` {why}")));
        }
    };
    let texts: Vec<_> =
        blocks.iter().filter(|block| block["type"] == "text").filter_map(|block| block["text"].as_str()).collect();
    let (text, is_all_text) = (texts.join("\n"), texts.len() == blocks.len());
    if failed {
        return Err(failure(&text, (!is_all_text).then_some(blocks), structured, keys));
    }
    Ok(match structured {
        None if is_all_text => as_json(&text).unwrap_or(text.into()),
        None => json!({"content": blocks}),
        Some(structured) if is_all_text && only_repeats(&texts, &structured) => structured,
        Some(structured) => json!({"content": blocks, "structuredContent": structured}),
    })
}

/// What the message does not have is the failure's partial data.
fn failure(text: &str, blocks: Option<Vec<Value>>, structured: Option<Value>, keys: &Keys) -> Error {
    let without_keys = |value: Value| serde_json::from_str(&keys.hide(&value.to_string())).unwrap_or_default();
    let structured: Option<Value> = structured.map(without_keys);
    let message = match &structured {
        _ if !text.trim().is_empty() => keys.hide(text),
        Some(structured) => structured.to_string(),
        None => "the tool failed".into(),
    };
    let mut rest = serde_json::Map::new();
    let whole_text = (message.len() > MAX_ERROR).then(|| vec![json!({"type": "text", "text": text})]);
    rest.extend(blocks.or(whole_text).map(|blocks| ("content".into(), without_keys(blocks.into()))));
    rest.extend(structured.map(|structured| ("structuredContent".into(), structured)));
    let error = Error::failed(Cause::Upstream, text::shorten(&message, MAX_ERROR));
    if rest.is_empty() { error } else { error.partial(rest.into()) }
}

/// As the specification advises, or as the SDKs do, which wrap a text or a list in an object of one field.
fn only_repeats(texts: &[&str], structured: &Value) -> bool {
    let is = |text: &str, value: &Value| {
        value == text || serde_json::from_str::<Value>(text).is_ok_and(|json| json == *value)
    };
    let fields = || structured.as_object().into_iter().flat_map(|fields| fields.values());
    match texts {
        [] => true,
        [text] if text.trim().is_empty() || is(text, structured) || fields().any(|field| is(text, field)) => true,
        _ => fields()
            .filter_map(Value::as_array)
            .any(|items| items.len() == texts.len() && texts.iter().zip(items).all(|(text, item)| is(text, item))),
    }
}

/// Only objects and lists, since `007` is text, and only if no number has more digits than would survive.
fn as_json(text: &str) -> Option<Value> {
    let too_long = |number: &str| {
        let digits = number.trim_start_matches(['0', '.']).bytes().filter(u8::is_ascii_digit).count();
        digits > 17 && number.parse::<i64>().is_err()
    };
    let whole = text.trim_start().starts_with(['{', '['])
        && !text.split(|c: char| !c.is_ascii_digit() && c != '.').any(too_long);
    whole.then(|| serde_json::from_str(text).ok())?
}
