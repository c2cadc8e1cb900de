//! Measuring and tidying JSON values.

use serde_json::Value;

/// About the memory that some JSON takes once it is parsed. For `[0,0,…]`, that is forty times its length.
pub(super) fn memory_when_parsed(json: &str) -> usize {
    json.len() + count_values(json.as_bytes()) * size_of::<Value>()
}

/// About the memory that a value takes.
pub(super) fn memory(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(memory).sum(),
            Value::Object(fields) => {
                fields.iter().map(|(key, value)| 2 * size_of::<String>() + key.len() + memory(value)).sum()
            }
            _ => 0,
        }
}

pub(super) fn count_values(mut json: &[u8]) -> usize {
    let mut count = 0;
    while let Some(quote) = memchr::memchr(b'"', json).or((!json.is_empty()).then_some(json.len())) {
        count += json[..quote].iter().filter(|byte| b",[{:".contains(byte)).count();
        json = json.get(quote + 1..).unwrap_or_default();
        while let Some(at) = memchr::memchr2(b'"', b'\\', json) {
            let closed = json[at] == b'"';
            json = json.get(at + if closed { 1 } else { 2 }..).unwrap_or_default();
            if closed {
                break;
            }
        }
    }
    count
}

/// About the bytes that a value takes as text.
pub(crate) fn weight(value: &Value) -> usize {
    8 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(|(key, value)| key.len() + weight(value)).sum(),
        _ => 0,
    }
}

/// To a schema `1000.0` is an integer, and to a guest's parser it is not.
pub(super) fn whole_numbers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(whole_numbers),
        Value::Object(fields) => fields.values_mut().for_each(whole_numbers),
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < 1e15);
            whole.into_iter().for_each(|whole| *value = (whole as i64).into());
        }
        _ => {}
    }
}
