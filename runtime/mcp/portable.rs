//! A stranger's schema in a form that clients and model APIs take. One that they refuse costs the whole list of tools.
//!
//! What is listed may accept more than the tool does. The gate checks the input against the schema as it was written.

use serde_json::{Map, Value, json};

use crate::{base::text, mcp::reply::NOTES_KEY, tools::Schema};

const MAX_BYTES: usize = 16 << 10;

/// None if it cannot be listed.
pub(super) fn input(written: &Map<String, Value>) -> Option<Map<String, Value>> {
    let mut schema = cleaned(written)?;
    let mut fields = fields_of(&schema);
    // Model APIs take none of these at the top, so the fields of their branches are listed as optional ones.
    for keyword in ["anyOf", "oneOf", "allOf", "$ref", "not", "enum", "const"] {
        let branches = match schema.shift_remove(keyword) {
            Some(Value::Array(branches)) => branches,
            Some(reference @ Value::String(_)) => vec![json!({"$ref": reference})],
            _ => continue,
        };
        let whole = Value::from(schema.clone());
        for branch in &branches {
            let target = branch["$ref"].as_str().and_then(|reference| whole.pointer(reference.strip_prefix('#')?));
            for (name, field) in target.unwrap_or(branch).as_object().map(fields_of).unwrap_or_default() {
                // Branches that differ about a field leave it open.
                fields.entry(name).and_modify(|known| leave_open_unless(known, &field)).or_insert(field);
            }
        }
    }
    let is_plain = |name: &String| {
        (1..=64).contains(&name.len())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
    };
    if !fields.keys().all(is_plain) {
        return None;
    }
    schema.insert("properties".into(), fields.into());
    give_arrays_items(&mut schema);
    // A reference may have led into a branch that is gone.
    Schema::new(&schema).is_ok().then_some(schema)
}

/// None if it cannot be listed.
pub(super) fn output(written: &Map<String, Value>) -> Option<Map<String, Value>> {
    let mut schema = cleaned(written)?;
    let mut fields = fields_of(&schema);
    if schema.contains_key("additionalProperties") || schema.contains_key("unevaluatedProperties") {
        fields.insert(NOTES_KEY.into(), json!({"type": "string"}));
    }
    if !fields.is_empty() {
        schema.insert("properties".into(), fields.into());
    }
    Some(schema)
}

fn cleaned(written: &Map<String, Value>) -> Option<Map<String, Value>> {
    let mut clean = Value::from(written.clone());
    text::clean_json(&mut clean);
    let fits = clean["type"] == "object" && clean.to_string().len() <= MAX_BYTES && Schema::new(written).is_ok();
    clean.as_object().filter(|_| fits).cloned()
}

/// Some clients take only an object where JSON Schema also allows `true`.
fn fields_of(schema: &Map<String, Value>) -> Map<String, Value> {
    let fields = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    let as_object = |field: &Value| if field.is_object() { field.clone() } else { json!({}) };
    fields.filter(|(_, field)| **field != false).map(|(name, field)| (name.clone(), as_object(field))).collect()
}

fn leave_open_unless(known: &mut Value, same: &Value) {
    if known != same {
        *known = json!({});
    }
}

/// OpenAI's API refuses an array without `items`.
fn give_arrays_items(schema: &mut Map<String, Value>) {
    let is_array =
        |kind: &Value| *kind == "array" || kind.as_array().is_some_and(|kinds| kinds.contains(&json!("array")));
    if schema.get("type").is_some_and(is_array) {
        schema.entry("items").or_insert(json!({}));
    }
    for (keyword, value) in schema {
        let below: Vec<_> = match (&**keyword, value) {
            ("properties" | "$defs" | "definitions", Value::Object(named)) => named.values_mut().collect(),
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(branches)) => branches.iter_mut().collect(),
            ("items" | "additionalProperties", schema) => vec![schema],
            _ => continue,
        };
        below.into_iter().filter_map(Value::as_object_mut).for_each(give_arrays_items);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(schema: Value) -> Option<Value> {
        input(schema.as_object().unwrap()).map(Value::from)
    }

    #[test]
    fn branches_at_the_top_become_optional_fields() {
        let written = json!({
            "type": "object",
            "$defs": {"b": {"properties": {"kind": {"const": "b"}, "rows": {"type": "array"}}}},
            "oneOf": [{"properties": {"kind": {"const": "a"}, "path": {"type": "string"}}}, {"$ref": "#/$defs/b"}],
        });
        let schema = listed(written).unwrap();
        assert_eq!(schema.get("oneOf"), None);
        let fields = json!({"kind": {}, "path": {"type": "string"}, "rows": {"type": "array", "items": {}}});
        assert_eq!(schema["properties"], fields);
    }

    #[test]
    fn a_field_that_the_apis_refuse_keeps_its_tool_off_the_list() {
        assert_eq!(listed(json!({"type": "object", "properties": {"a b": {}}})), None);
        assert_eq!(listed(json!({"type": "object"})), Some(json!({"type": "object", "properties": {}})));
    }
}
