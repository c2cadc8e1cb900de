//! Putting earlier results into a template. A stranger may have written it, so the work is charged to the call.

use std::{collections::HashMap, sync::Arc};

use serde_json::{Map, Value};

use crate::{
    Call, Cause, Error, Result,
    tools::{
        Charge, Quantity, aside, json,
        template::{Template, as_text},
    },
};

/// A filled value is refused past this size, so that references cannot multiply a result without end.
const MAX_BYTES: usize = 64 << 20;
/// Where the results times the references come to more bytes than this, filling leaves the runtime's thread.
const IN_LINE: usize = 1 << 20;

/// The values that references stand for.
#[derive(Clone, Default)]
pub(crate) struct Variables {
    values: Vec<(String, Arc<Value>)>,
    bytes: usize,
    /// In a rehearsal there are no results yet, so a reference to one stays as it was written.
    pub rehearsal: bool,
}

impl Variables {
    pub fn of<N: Into<String>>(values: impl IntoIterator<Item = (N, Value)>) -> Self {
        let mut variables = Self::default();
        values.into_iter().for_each(|(name, value)| variables.set(&name.into(), value));
        variables
    }

    pub fn set(&mut self, name: &str, value: impl Into<Arc<Value>>) {
        let value = value.into();
        self.bytes += json::weight(&value);
        self.values.retain(|(known, _)| known != name);
        self.values.push((name.into(), value));
    }

    pub fn names(&self) -> Vec<&str> {
        self.values.iter().map(|(name, _)| &**name).collect()
    }

    fn get(&self, name: &str) -> Option<&Arc<Value>> {
        self.values.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }
}

/// A filled value, which counts against its call's memory for as long as `charge` is held.
pub(crate) struct Filled {
    pub value: Value,
    pub charge: Charge,
}

impl Template {
    /// For a template that the operator wrote.
    pub fn fill(&self, variables: &Variables) -> Result<Value> {
        Filler::new(variables, None).fill(self)
    }

    /// Within the call's memory and time.
    pub async fn fill_for(self: &Arc<Self>, call: &Call, variables: &Variables) -> Result<Filled> {
        let is_small = variables.bytes.saturating_mul(self.references()) <= IN_LINE;
        let (template, call, variables) = (self.clone(), call.clone(), variables.clone());
        let fill = move || {
            let mut charge = Charge::new(call.meter(), Quantity::Memory);
            let value = Filler::new(&variables, Some((&call, &mut charge))).fill(&template)?;
            Ok(Filled { value, charge })
        };
        if is_small { fill() } else { aside(fill).await }
    }

    fn references(&self) -> usize {
        match self {
            Self::Literal(_) => 0,
            Self::Reference(_) => 1,
            Self::Text(parts) | Self::List(parts) => parts.iter().map(Self::references).sum(),
            Self::Object(fields) => fields.iter().map(|(_, field)| field.references()).sum(),
        }
    }
}

struct Filler<'a> {
    variables: &'a Variables,
    budget: Option<(&'a Call, &'a mut Charge)>,
    room: usize,
    /// The texts that were JSON, by their paths, so that each is parsed once.
    parsed: HashMap<&'a [String], Arc<Value>>,
}

impl<'a> Filler<'a> {
    fn new(variables: &'a Variables, budget: Option<(&'a Call, &'a mut Charge)>) -> Self {
        Self { variables, budget, room: MAX_BYTES, parsed: HashMap::new() }
    }

    fn fill(&mut self, template: &'a Template) -> Result<Value> {
        Ok(match template {
            Template::Literal(value) => value.clone(),
            Template::Reference(path) => self.look_up(path)?.ok_or_else(|| self.missing(path))?,
            Template::Text(parts) => {
                parts.iter().map(|part| self.fill(part).map(as_text)).collect::<Result<String>>()?.into()
            }
            Template::List(items) => items.iter().map(|item| self.fill(item)).collect::<Result<_>>()?,
            Template::Object(fields) => {
                let mut filled = Map::new();
                for (key, field) in fields {
                    let value = match field {
                        // An optional input that was not given is not passed on.
                        Template::Reference(path) if path[0] == "input" => self.look_up(path)?,
                        _ => Some(self.fill(field)?),
                    };
                    filled.extend(value.map(|value| (key.clone(), value)));
                }
                filled.into()
            }
        })
    }

    fn look_up(&mut self, path: &'a [String]) -> Result<Option<Value>> {
        let found = self.find(path)?;
        let as_written = || format!("{{{}}}", path.join(".")).into();
        Ok(found.or_else(|| self.variables.rehearsal.then(as_written)))
    }

    fn find(&mut self, path: &'a [String]) -> Result<Option<Value>> {
        let Some(mut top) = self.variables.get(&path[0]).cloned() else { return Ok(None) };
        let mut depth = 1;
        loop {
            let mut value = &*top;
            while depth < path.len() && !value.is_string() {
                let next = match value {
                    Value::Array(items) => path[depth].parse().ok().and_then(|index: usize| items.get(index)),
                    other => other.get(&path[depth]),
                };
                let Some(next) = next else { return Ok(None) };
                (value, depth) = (next, depth + 1);
            }
            // Models and many servers answer with JSON as text.
            let (Value::String(text), true) = (value, depth < path.len()) else { return self.copy(value).map(Some) };
            let Some(parsed) = self.parse(&path[..depth], text)? else { return Ok(None) };
            top = parsed;
        }
    }

    fn parse(&mut self, path: &'a [String], text: &str) -> Result<Option<Arc<Value>>> {
        if !self.parsed.contains_key(path) {
            self.spend(json::memory_when_parsed(text))?;
            self.parsed.insert(path, Arc::new(serde_json::from_str(text).unwrap_or_default()));
        }
        Ok(self.parsed.get(path).filter(|parsed| !parsed.is_string()).cloned())
    }

    fn copy(&mut self, value: &Value) -> Result<Value> {
        let too_much = || Error::limit(Cause::Input, "references fill in more than 64 MiB");
        self.room = self.room.checked_sub(json::weight(value)).ok_or_else(too_much)?;
        self.spend(json::memory(value))?;
        Ok(value.clone())
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        let Some((call, charge)) = &mut self.budget else { return Ok(()) };
        call.check_time()?;
        charge.grow(bytes as u64).map(drop)
    }

    fn missing(&self, path: &[String]) -> Error {
        let name = &path[0];
        let Some(value) = self.variables.get(name) else {
            return Error::failed(Cause::Skipped, format!("it needs `{name}`, which failed"));
        };
        let hint = match value.as_object() {
            Some(fields) => format!("`{name}` has: {}", fields.keys().take(20).cloned().collect::<Vec<_>>().join(", ")),
            None => format!("`{name}` is not an object"),
        };
        Error::invalid(Cause::Reference, format!("there is no `{}`", path.join("."))).hint(hint)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tools::template::Spelling;

    fn filled(template: Value) -> Result<Value> {
        let variables = Variables::of([("input", json!({})), ("a", json!([r#"{"b": "[7]"}"#, "x".repeat(1 << 20)]))]);
        Template::parse(&template, Spelling::Dollar, &["input", "a", "failed"])?.fill(&variables)
    }

    #[test]
    fn a_path_goes_on_into_text_that_is_json() {
        assert_eq!(filled(json!(["$a.0.b.0", "$a.0.b"])), Ok(json!([7, "[7]"])));
        assert_eq!(filled(json!("$a.1.b")).unwrap_err().code, "reference");
    }

    #[test]
    fn only_an_optional_input_may_be_missing() {
        assert_eq!(filled(json!({"path": "$input.path"})), Ok(json!({})));
        assert_eq!(filled(json!({"path": "$failed.path"})).unwrap_err().code, "skipped");
    }

    #[test]
    fn references_do_not_multiply_a_result_without_end() {
        assert_eq!(filled(vec!["$a.1"; 65].into()).unwrap_err().kind, crate::ErrorKind::Limit);
    }
}
