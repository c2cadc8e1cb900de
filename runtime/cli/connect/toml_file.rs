//! Editing TOML with its comments, order and layout kept.

use toml_edit::{DocumentMut, Item, Table, TableLike, Value};

use crate::cli::connect::edit::{Action, Change};

pub(super) fn edited(text: &str, changes: &[Change]) -> Result<String, String> {
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| error.to_string())?;
    for Change { keys, action } in changes {
        apply(document.as_table_mut(), keys, action)?;
    }
    Ok(document.to_string())
}

fn apply(table: &mut dyn TableLike, keys: &[String], action: &Action) -> Result<(), String> {
    let [key, below @ ..] = keys else { return Ok(()) };
    if !below.is_empty() {
        if matches!(action, Action::Remove) && !table.contains_key(key) {
            return Ok(());
        }
        if !table.contains_key(key) {
            let mut new = Table::new();
            new.set_implicit(true);
            table.insert(key, Item::Table(new));
        }
        let inner = table.get_mut(key).and_then(Item::as_table_like_mut);
        return apply(inner.ok_or_else(|| format!("`{key}` is not a table"))?, below, action);
    }
    match action {
        Action::Remove => drop(table.remove(key)),
        Action::AddToList(item) => {
            let list = table.entry(key).or_insert(toml_edit::value(toml_edit::Array::new()));
            let list = list.as_array_mut().ok_or_else(|| format!("`{key}` is not a list"))?;
            if !list.iter().any(|known| known.as_str() == item.as_str()) {
                list.push(converted(item));
            }
        }
        Action::Set(value) => match table.get_mut(key).and_then(Item::as_value_mut) {
            Some(old) => {
                let comments = old.decor().clone();
                *old = converted(value);
                *old.decor_mut() = comments;
            }
            None => drop(table.insert(key, Item::Value(converted(value)))),
        },
        Action::SetIfMissing(_) | Action::SetLast(_) | Action::SpellOut(_) => {
            return Err(format!("`{key}` cannot be changed in that way in TOML"));
        }
    }
    Ok(())
}

/// An entry holds only text and lists of text.
fn converted(value: &serde_json::Value) -> Value {
    match value.as_array() {
        Some(items) => items.iter().map(converted).collect(),
        None => value.as_str().unwrap_or_default().into(),
    }
}
