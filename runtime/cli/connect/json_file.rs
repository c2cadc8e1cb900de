//! Editing JSON with its comments, order and layout kept.

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};

use crate::cli::connect::edit::{Action, Change};

pub(super) fn edited(text: &str, changes: &[Change]) -> Result<String, String> {
    let root = parse(text)?;
    let top = root.object_value_or_create().ok_or("it is not an object")?;
    for Change { keys, action } in changes {
        let Some((key, parents)) = keys.split_last() else { continue };
        let mut object = Some(top.clone());
        for parent in parents {
            object = match (object, action) {
                (object, Action::Remove) => object.and_then(|object| object.object_value(parent)),
                (object, _) => Some(
                    (object.and_then(|object| object.object_value_or_create(parent)))
                        .ok_or_else(|| format!("`{parent}` is not an object"))?,
                ),
            };
        }
        if let Some(object) = object {
            apply(&object, key, action)?;
        }
    }
    Ok(root.to_string())
}

pub(super) fn value(text: &str) -> Option<Value> {
    parse(text).ok()?.to_serde_value()
}

fn parse(text: &str) -> Result<CstRootNode, String> {
    // No client takes more than comments and trailing commas, so the rest would be mistakes for us to build on.
    let options = jsonc_parser::ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..Default::default()
    };
    CstRootNode::parse(text, &options).map_err(|error| error.to_string())
}

fn apply(object: &CstObject, key: &str, action: &Action) -> Result<(), String> {
    let old = object.get(key).and_then(|field| field.value()?.to_serde_value());
    match (action, old) {
        (Action::Set(value), old) if old.as_ref() != Some(value) => set(object, key, value),
        (Action::SetIfMissing(value), None) => set(object, key, value),
        (Action::SetLast(value), _) => {
            remove(object, key);
            set(object, key, value);
        }
        (Action::AddToList(item), _) => {
            let list = object.array_value_or_create(key).ok_or_else(|| format!("`{key}` is not a list"))?;
            if !list.elements().iter().any(|known| known.to_serde_value().as_ref() == Some(item)) {
                list.ensure_multiline();
                list.append(input(item));
            }
        }
        (Action::SpellOut(_), Some(word @ Value::String(_))) => set(object, key, &json!({"*": word})),
        (Action::SpellOut(Some(word)), None) => set(object, key, &json!({"*": word})),
        (Action::Remove, _) => remove(object, key),
        _ => {}
    }
    Ok(())
}

fn set(object: &CstObject, key: &str, value: &Value) {
    match object.get(key) {
        Some(field) => field.set_value(input(value)),
        None => drop(object.append(key, input(value))),
    }
}

fn remove(object: &CstObject, key: &str) {
    if let Some(field) = object.get(key) {
        field.remove();
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, field)| (key.clone(), input(field))).collect())
        }
    }
}
