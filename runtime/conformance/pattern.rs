//! Matching what was seen against what a case expects.

use serde_json::Value;

use crate::{base::text, tools::template::as_text};

/// An object matches by the keys it has, a list item by item, and anything else by equality.
/// Keys that start with `~` are tests on the value itself.
pub(super) fn check(pattern: &Value, seen: &Value, place: &str) -> Result<(), String> {
    let unless = |holds: bool, wanted: &dyn std::fmt::Display| {
        if holds {
            Ok(())
        } else {
            Err(format!("{place}: expected {wanted}, and saw {}", text::shorten(&seen.to_string(), 700)))
        }
    };
    match (pattern, seen) {
        (Value::Object(fields), _) => {
            fields.iter().try_for_each(|(key, wanted)| match (key.strip_prefix('~'), seen.get(key)) {
                (Some(test), _) => unless(passes(test, wanted, seen)?, &format_args!("{test} {wanted}")),
                (None, Some(field)) => check(wanted, field, &format!("{place}.{key}")),
                (None, None) => unless(false, &format_args!("`{key}`")),
            })
        }
        (Value::Array(wanted), Value::Array(items)) if wanted.len() == items.len() => wanted
            .iter()
            .zip(items)
            .enumerate()
            .try_for_each(|(index, (wanted, item))| check(wanted, item, &format!("{place}.{index}"))),
        _ => unless(pattern == seen, pattern),
    }
}

fn passes(test: &str, wanted: &Value, seen: &Value) -> Result<bool, String> {
    let each = || {
        wanted.as_array().map_or(std::slice::from_ref(wanted), Vec::as_slice).iter().map(|text| as_text(text.clone()))
    };
    let fits = |item: &Value| check(wanted, item, "").is_ok();
    Ok(match test {
        "contains" => each().all(|text| holds(seen, &text)),
        "lacks" => !each().any(|text| holds(seen, &text)),
        "once" => each().all(|text| seen.as_str().is_some_and(|seen| seen.matches(&text).count() == 1)),
        "under" => seen.as_f64().zip(wanted.as_f64()).is_some_and(|(seen, most)| seen < most),
        "over" => seen.as_f64().zip(wanted.as_f64()).is_some_and(|(seen, least)| seen > least),
        "length" => {
            seen.as_array().map(Vec::len).or(seen.as_str().map(str::len)).is_some_and(|length| fits(&length.into()))
        }
        "some" => seen.as_array().is_some_and(|items| items.iter().any(fits)),
        "every" => seen.as_array().is_some_and(|items| !items.is_empty() && items.iter().all(fits)),
        "either" => {
            wanted.as_array().is_some_and(|patterns| patterns.iter().any(|pattern| check(pattern, seen, "").is_ok()))
        }
        "not" => !fits(seen),
        other => return Err(format!("`~{other}` is not a test")),
    })
}

/// Whether any key or text within the value holds these characters.
fn holds(value: &Value, text: &str) -> bool {
    match value {
        Value::String(own) => own.contains(text),
        Value::Array(items) => items.iter().any(|item| holds(item, text)),
        Value::Object(fields) => fields.iter().any(|(key, field)| key.contains(text) || holds(field, text)),
        _ => false,
    }
}
