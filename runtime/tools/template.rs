//! Values with references to earlier results: `$name.field` in JSON, or `{name.field}` in a pipeline.

use std::collections::HashSet;

use serde_json::Value;

use crate::{Cause, Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Spelling {
    /// `$name.field`. Within longer text, only a known name counts. `$$name` is the text `$name`.
    Dollar,
    /// `{name.field}`. `{{name}}` is the text `{name}`.
    Braces,
}

/// Parsed once and filled in one pass: what is put in is never read for references again.
#[derive(Clone, Debug)]
pub(crate) enum Template {
    Literal(Value),
    /// A whole value, which keeps its JSON type.
    Reference(Vec<String>),
    Text(Vec<Template>),
    List(Vec<Template>),
    Object(Vec<(String, Template)>),
}

impl Template {
    /// `known` are the names that will have a value by then.
    pub fn parse(value: &Value, spelling: Spelling, known: &[&str]) -> Result<Self> {
        let parse = |value| Self::parse(value, spelling, known);
        Ok(match value {
            Value::String(text) => Self::parse_text(text, spelling, known)?,
            Value::Array(items) => Self::List(items.iter().map(parse).collect::<Result<_>>()?),
            Value::Object(fields) => {
                Self::Object(fields.iter().map(|(key, value)| Ok((key.clone(), parse(value)?))).collect::<Result<_>>()?)
            }
            other => Self::Literal(other.clone()),
        })
    }

    pub fn parse_text(text: &str, spelling: Spelling, known: &[&str]) -> Result<Self> {
        let (open, close) = if spelling == Spelling::Dollar { ("$", "") } else { ("{", "}") };
        let (mut pieces, mut plain, mut rest) = (Vec::new(), String::new(), text);
        while let Some((before, after)) = rest.split_once(open) {
            plain.push_str(before);
            let escaped = after
                .strip_prefix(open)
                .and_then(path)
                .and_then(|(path, after)| Some((path, after.strip_prefix(close)?.strip_prefix(close)?)));
            let reference = path(after).and_then(|(path, after)| Some((path, after.strip_prefix(close)?)));
            let is_known = |path: &str| known.contains(&path.split('.').next().unwrap_or(path));
            rest = match (escaped, reference) {
                (Some((path, after)), _)
                    if spelling == Spelling::Braces || is_known(path) || text.len() == path.len() + 2 =>
                {
                    plain.extend([open, path, close]);
                    after
                }
                (_, Some((path, after))) if is_known(path) => {
                    pieces.extend((!plain.is_empty()).then(|| Self::Literal(std::mem::take(&mut plain).into())));
                    pieces.push(Self::Reference(path.split('.').map(String::from).collect()));
                    after
                }
                (_, Some((path, _))) if spelling == Spelling::Braces || text.len() == path.len() + 1 => {
                    let hint = format!(
                        "the names there are: {}; for the plain text, write `{open}{open}{path}{close}{close}`",
                        known.join(", ")
                    );
                    return Err(Error::invalid(
                        Cause::Reference,
                        format!("`{open}{path}{close}` refers to nothing that comes before it"),
                    )
                    .hint(hint));
                }
                _ => {
                    plain.push_str(open);
                    after
                }
            };
        }
        plain.push_str(rest);
        pieces.extend((!plain.is_empty() || pieces.is_empty()).then(|| Self::Literal(plain.into())));
        Ok(if pieces.len() == 1 { pieces.remove(0) } else { Self::Text(pieces) })
    }

    /// Whether it has no reference at all.
    pub fn is_literal(&self) -> bool {
        self.names().is_empty()
    }

    /// The names that it refers to.
    pub fn names(&self) -> HashSet<&str> {
        match self {
            Self::Literal(_) => HashSet::new(),
            Self::Reference(path) => [&*path[0]].into(),
            Self::Text(parts) | Self::List(parts) => parts.iter().flat_map(Self::names).collect(),
            Self::Object(fields) => fields.iter().flat_map(|(_, field)| field.names()).collect(),
        }
    }
}

/// A string as it is, and anything else as JSON.
pub(crate) fn as_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

pub(crate) fn is_name(text: &str) -> bool {
    path(text).is_some_and(|(name, rest)| rest.is_empty() && !name.contains('.'))
}

/// The `name.field.0` at the start of the text, and the rest.
fn path(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c)).unwrap_or(text.len());
    let path = text[..end].split("..").next()?.trim_end_matches(['.', '-']);
    path.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_').then(|| text.split_at(path.len()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tools::fill::Variables;

    fn filled(text: &str, spelling: Spelling) -> Result<Value> {
        let variables = Variables::of([("a", json!({"n": 1, "text": "$a {a}"}))]);
        Template::parse_text(text, spelling, &["a"])?.fill(&variables)
    }

    #[test]
    fn a_whole_reference_keeps_its_type_and_one_in_text_is_text() {
        assert_eq!(filled("$a.n", Spelling::Dollar), Ok(json!(1)));
        assert_eq!(filled("n is $a.n.", Spelling::Dollar), Ok(json!("n is 1.")));
        assert_eq!(filled("{a.n}{a.n}", Spelling::Braces), Ok(json!("11")));
    }

    #[test]
    fn escapes_unknown_names_and_what_is_put_in_stay_text() {
        assert_eq!(filled("$$a costs $5 in $HOME", Spelling::Dollar), Ok(json!("$a costs $5 in $HOME")));
        assert_eq!(filled("{{a}} {a.text}", Spelling::Braces), Ok(json!("{a} $a {a}")));
        assert_eq!(filled("$b", Spelling::Dollar).unwrap_err().code, "reference");
    }
}
