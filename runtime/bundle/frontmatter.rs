//! From the text of a `SKILL.md` to its keys and values, mending only what cannot bear on permissions.

use std::fmt;

use serde::de::{Deserializer as _, MapAccess, Visitor};

use crate::{
    Cause, Error, Result, Warning,
    base::{
        text,
        yaml::{self, Node},
    },
};

const MAX_BYTES: usize = 64 << 10;

/// Never repaired, dropped or defaulted.
pub(super) const PERMISSION_KEYS: [&str; 3] = ["allowed-tools", "disable-model-invocation", "user-invocable"];

pub(super) struct Frontmatter<'a> {
    /// The file from its first byte up to the closing fence, so that line numbers are the file's.
    pub source: &'a str,
    pub entries: Vec<(String, Node)>,
    pub body: &'a str,
    pub warnings: Vec<Warning>,
}

impl<'a> Frontmatter<'a> {
    pub fn read(text: &'a str) -> Result<Self> {
        let (source, body) = split(text)?;
        yaml::check_size(source, MAX_BYTES).map_err(|error| error.at("the frontmatter"))?;
        let mut front = Self { source, entries: Vec::new(), body, warnings: Vec::new() };
        match parse(source) {
            Ok(entries) => front.entries = entries,
            Err(error) => front.read_key_by_key(&error)?,
        }
        Ok(front)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// The line on which a top-level key stands, and the text of its entry.
    pub fn locate(&self, key: &str) -> (usize, &'a str) {
        let found = blocks(self.source).into_iter().rfind(|block| block.key == key);
        found.map_or((2, ""), |block| (block.line, block.value))
    }

    /// Other hosts read invalid YAML a line at a time, so many published skills have some.
    fn read_key_by_key(&mut self, whole: &serde_yaml::Error) -> Result<()> {
        let not_yaml = || Error::invalid(Cause::Yaml, format!("the frontmatter is not valid YAML: {whole}"));
        let blocks = blocks(self.source);
        if blocks.is_empty() {
            return Err(not_yaml().hint("write one `key: value` to a line, such as `name: my-skill`"));
        }
        for Block { key, line, text, value } in blocks {
            if let Ok(entries) = parse(text) {
                self.entries.extend(entries);
                continue;
            }
            // A permission that slipped into another key's text would otherwise be lost with it.
            let mentioned = |key: &&&str| {
                text.lines().any(|line| line.trim_start_matches([' ', '\t', '"', '\'', '-']).starts_with(**key))
            };
            if let Some(key) = PERMISSION_KEYS.iter().find(mentioned) {
                let example = if *key == "allowed-tools" { "Read Grep Bash(git:*)" } else { "true" };
                return Err(Error::invalid(Cause::PermissionField, format!("line {line}: `{key}` is not valid YAML"))
                    .hint(format!("write it unindented on one line, as in `{key}: {example}`")));
            }
            if key.is_empty() {
                return Err(not_yaml().hint("write one `key: value` to a line, with a space after the colon"));
            }
            let message =
                format!("line {line}: `{key}` is not valid YAML and was read as plain text; put its value in quotes");
            self.warnings.push(Warning::new(Cause::Yaml, message));
            self.entries.push((key.into(), as_written(value)));
        }
        Ok(())
    }
}

/// What the writer of an invalid value most likely meant: a list if each line has its dash, and otherwise text.
fn as_written(value: &str) -> Node {
    let mut lines = value.lines().map(str::trim);
    let first = lines.next().filter(|line| !["", ">", ">-", ">+", "|", "|-", "|+"].contains(line));
    let lines: Vec<_> =
        first.into_iter().chain(lines.filter(|line| !line.is_empty() && !line.starts_with('#'))).collect();
    let items = lines
        .iter()
        .map(|line| Some(Node::Text(unquoted(line.strip_prefix("- ")?.trim()).into())))
        .collect::<Option<_>>();
    items
        .filter(|_| first.is_none())
        .map_or_else(|| Node::Text(unquoted(&text::one_line(&lines.join(" "))).into()), Node::List)
}

pub(super) fn unquoted(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote).and_then(|text: &str| text.strip_suffix(quote));
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

fn split(text: &str) -> Result<(&str, &str)> {
    let mut end = 0;
    let mut lines = text.split_inclusive('\n').map(|line| {
        end += line.len();
        (end - line.len(), line.trim_end(), end)
    });
    if !matches!(lines.find(|(_, line, _)| !line.is_empty()), Some((_, "---", _))) {
        return Err(Error::invalid(Cause::NoFrontmatter, "line 1: there is no frontmatter")
            .hint("start the file with `---`, `name: …`, `description: …` and `---`, each on its own line"));
    }
    match lines.find(|(_, line, _)| *line == "---") {
        Some((start, _, end)) => Ok((&text[..start], &text[end..])),
        None => {
            Err(Error::invalid(Cause::NoFrontmatter, "the frontmatter never ends").hint("add a line `---` after it"))
        }
    }
}

fn parse(source: &str) -> Result<Vec<(String, Node)>, serde_yaml::Error> {
    struct Entries;

    impl<'de> Visitor<'de> for Entries {
        type Value = Vec<(String, Node)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("lines of `key: value`")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Self::Value, A::Error> {
            let mut entries = Vec::new();
            while let Some(key) = access.next_key::<String>()? {
                // Asked for as text, `007` and `1.10` keep their spelling.
                let value = match &*key {
                    "name" | "description" => access.next_value::<Option<String>>()?.map_or(Node::Null, Node::Text),
                    _ => access.next_value()?,
                };
                entries.push((key, value));
            }
            Ok(entries)
        }
    }

    serde_yaml::Deserializer::from_str(source).deserialize_map(Entries)
}

/// A top-level key with the lines below it.
struct Block<'a> {
    /// Empty for text that comes before any key.
    key: &'a str,
    line: usize,
    text: &'a str,
    value: &'a str,
}

fn blocks(source: &str) -> Vec<Block<'_>> {
    let (mut starts, mut at) = (Vec::new(), 0);
    for (number, line) in source.split_inclusive('\n').enumerate() {
        let key = line.split_once(':').filter(|(key, rest)| {
            let plain = key.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
            plain && !key.is_empty() && rest.starts_with(char::is_whitespace)
        });
        let blank = matches!(line.trim(), "" | "---") || line.starts_with('#');
        if key.is_some() || (starts.is_empty() && !blank) {
            starts.push((key.map_or("", |(key, _)| key), number + 1, at));
        }
        at += line.len();
    }
    let ends = starts.iter().skip(1).map(|(_, _, at)| *at).chain([source.len()]);
    let block = |(&(key, line, start), end): (&(&'_ str, usize, usize), usize)| (key.len(), line, start, end);
    (starts.iter().zip(ends).map(block))
        .map(|(key, line, start, end)| {
            let text = &source[start..end];
            Block { key: &text[..key], line, text, value: text.get(key + 1..).unwrap_or_default() }
        })
        .collect()
}
