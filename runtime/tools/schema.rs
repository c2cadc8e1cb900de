//! Checking input against a stranger's JSON Schema, which runs in the host and so must be cheap.

use serde_json::{Map, Value, json};

use crate::{Cause, Error, Result, base::text, tools::patterns};

const MAX_NODES: usize = 20_000;
const MAX_DEPTH: usize = 100;
/// A schema that refers to itself is followed this many times. Input below that is for the tool to check.
const MAX_RECURSION: usize = 6;

/// However simple a pattern is, it counts as this many parts.
const PATTERN_NODES: usize = 100;

/// About the memory of one compiled part.
const NODE_BYTES: usize = 400;
const MAX_MEMORY: usize = 32 << 20;
const MAX_BUNDLE_MEMORY: usize = 128 << 20;
/// Below this, compiling takes no more than a millisecond or two.
const QUICK_MEMORY: usize = 256 << 10;

pub(crate) struct Schema {
    validator: jsonschema::Validator,
    nodes: usize,
    /// Of its patterns, for each byte of text.
    pattern_steps: usize,
}

/// What the schemas of one bundle may cost together. It is worked out before any of them is compiled.
pub(crate) struct SchemaBudget {
    spent: usize,
}

impl SchemaBudget {
    pub fn of_bundle() -> Self {
        Self { spent: 0 }
    }

    /// A schema that is refused counts in full, since finding that out took time too.
    pub fn spend(&mut self, schema: &Map<String, Value>) -> Result<()> {
        if self.spent <= MAX_BUNDLE_MEMORY {
            self.spent += Unrolled::of(schema).map_or(MAX_MEMORY / 4, |unrolled| unrolled.memory);
        }
        if self.spent > MAX_BUNDLE_MEMORY {
            return Err(Error::limit(Cause::Schema, "its tools' schemas would take over 128 MiB to compile")
                .hint("use fewer and simpler patterns"));
        }
        Ok(())
    }

    pub fn is_quick(&self) -> bool {
        self.spent <= QUICK_MEMORY
    }
}

/// A schema with its references written out, so that it cannot make the work exponential.
struct Unrolled {
    flat: Value,
    nodes: usize,
    memory: usize,
    pattern_steps: usize,
}

impl Unrolled {
    fn of(schema: &Map<String, Value>) -> Result<Self> {
        let whole = Value::Object(schema.clone());
        for recursion in (1..=MAX_RECURSION).rev() {
            let mut unroller = Unroller { recursion, ..Unroller::new(&whole) };
            if let Some(flat) = unroller.schema(&whole, 0)? {
                let Unroller { nodes, pattern_steps, .. } = unroller;
                return Ok(Self { flat, nodes, memory: unroller.memory(), pattern_steps });
            }
        }
        let message =
            format!("over the limit of {MAX_NODES} parts or 32 MiB, references written out and patterns compiled");
        Err(Error::limit(Cause::Schema, message))
    }
}

impl Schema {
    pub fn new(schema: &Map<String, Value>) -> Result<Self> {
        let Unrolled { flat, nodes, pattern_steps, .. } = Unrolled::of(schema)?;
        let limits =
            jsonschema::PatternOptions::fancy_regex().backtrack_limit(100_000).size_limit(patterns::MAX_COMPILED);
        let validator = jsonschema::options().with_pattern_options(limits).build(&flat);
        Ok(Self {
            validator: validator.map_err(|error| Error::invalid(Cause::Schema, error.to_string()))?,
            nodes,
            pattern_steps,
        })
    }

    /// At worst, the steps that it takes to check this JSON.
    pub fn work(&self, json: &str) -> usize {
        // Counting takes a pass over the text, which a short one is not worth.
        let values =
            if json.len() < 4096 { json.len() } else { super::json::count_values(json.as_bytes()) + json.len() / 64 };
        self.nodes.saturating_mul(values).saturating_add(self.pattern_steps.saturating_mul(json.len()))
    }

    /// The message names the place and the rule.
    pub fn check(&self, value: &Value) -> Result<(), String> {
        if self.validator.is_valid(value) {
            return Ok(());
        }
        self.validator.validate(value).map_err(|error| {
            let place = error.instance_path().to_string();
            let subject = if place.is_empty() { "it".into() } else { format!("`{}`", &place[1..]) };
            let message = error.masked_with(&subject).to_string();
            let message = if place.is_empty() || message.contains(&subject) {
                message
            } else {
                format!("in {subject}, {message}")
            };
            text::shorten(&message, 500).into_owned()
        })
    }
}

struct Unroller<'a> {
    whole: &'a Value,
    recursion: usize,
    open: Vec<&'a str>,
    nodes: usize,
    /// How many references have been replaced with a schema that accepts anything.
    cuts: usize,
    pattern_memory: usize,
    pattern_steps: usize,
}

impl<'a> Unroller<'a> {
    fn new(whole: &'a Value) -> Self {
        Self { whole, recursion: 1, open: Vec::new(), nodes: 0, cuts: 0, pattern_memory: 0, pattern_steps: 0 }
    }

    fn memory(&self) -> usize {
        self.nodes * NODE_BYTES + self.pattern_memory
    }

    fn add_pattern(&mut self, pattern: &str) {
        if self.memory() <= MAX_MEMORY {
            let cost = patterns::cost(pattern);
            self.pattern_memory += cost.memory;
            self.pattern_steps += cost.steps;
        }
    }

    /// None if it grows too large.
    fn schema(&mut self, schema: &'a Value, depth: usize) -> Result<Option<Value>> {
        self.nodes += 1;
        if self.nodes > MAX_NODES || self.memory() > MAX_MEMORY || depth > MAX_DEPTH {
            return Ok(None);
        }
        let keywords = match schema {
            Value::Object(keywords) => keywords,
            Value::Array(items) => return items.iter().map(|item| self.schema(item, depth + 1)).collect(),
            other => return Ok(Some(other.clone())),
        };
        let (mut flat, mut also) = (Map::new(), Vec::new());
        for (keyword, value) in keywords {
            let cuts = self.cuts;
            let value = match (&**keyword, value) {
                ("$defs" | "definitions" | "$id" | "description" | "title" | "default" | "examples", _) => continue,
                ("$schema", _) if depth > 0 => continue,
                ("$dynamicRef" | "$recursiveRef", _) => {
                    return Err(Error::invalid(Cause::Schema, format!("`{keyword}` is not supported; use `$ref`")));
                }
                ("$ref", Value::String(reference)) => {
                    let Some(target) = self.reference(reference, depth)? else { return Ok(None) };
                    also.push(target);
                    continue;
                }
                ("const" | "enum" | "dependentRequired", _) => {
                    self.nodes += value.to_string().len() / 64;
                    Some(value.clone())
                }
                ("properties" | "patternProperties" | "dependentSchemas" | "dependencies", Value::Object(named)) => {
                    if keyword == "patternProperties" {
                        named.keys().for_each(|pattern| self.add_pattern(pattern));
                    }
                    self.nodes += named.keys().map(|name| name.len() / 64).sum::<usize>();
                    named
                        .iter()
                        .map(|(name, schema)| Ok(self.schema(schema, depth + 1)?.map(|flat| (name.clone(), flat))))
                        .collect::<Result<_>>()?
                }
                ("pattern", Value::String(pattern)) => {
                    self.nodes += PATTERN_NODES;
                    self.add_pattern(pattern);
                    self.schema(value, depth + 1)?
                }
                _ => {
                    self.nodes += (keyword.len() + value.as_str().map_or(0, str::len)) / 64;
                    self.schema(value, depth + 1)?
                }
            };
            let Some(value) = value else { return Ok(None) };
            // Under these, accepting too much further down would refuse what is valid.
            match (&**keyword, self.cuts > cuts) {
                ("not" | "if", true) => {}
                ("oneOf", true) => also.push(json!({"anyOf": value})),
                _ => drop(flat.insert(keyword.clone(), value)),
            }
        }
        if !also.is_empty()
            && let Value::Array(all) = flat.entry("allOf").or_insert(Value::Array(Vec::new()))
        {
            all.extend(also);
        }
        Ok(Some(flat.into()))
    }

    fn reference(&mut self, reference: &'a str, depth: usize) -> Result<Option<Value>> {
        let pointer = reference
            .strip_prefix('#')
            .map(|pointer| percent_encoding::percent_decode_str(pointer).decode_utf8_lossy());
        let target = pointer.and_then(|pointer| self.whole.pointer(&pointer)).ok_or_else(|| {
            Error::invalid(Cause::Schema, format!("`{reference}` is not in the schema, and nothing is fetched"))
                .hint("refer to `#/$defs/…`")
        })?;
        if self.open.iter().filter(|open| **open == reference).count() >= self.recursion {
            self.cuts += 1;
            return Ok(Some(json!({"additionalProperties": true})));
        }
        self.open.push(reference);
        let flat = self.schema(target, depth + 1);
        self.open.pop();
        flat
    }
}
