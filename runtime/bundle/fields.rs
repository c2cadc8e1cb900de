//! The meaning of single frontmatter values.

use crate::{
    Cause, Error, Result, ToolGlob,
    base::yaml::Node,
    bundle::frontmatter::{Frontmatter, unquoted},
};

impl Frontmatter<'_> {
    /// The specification has room for other keys only under `metadata`, so they count there too.
    fn value(&self, key: &str) -> Option<&Node> {
        self.get(key).or_else(|| self.get("metadata")?.get(key))
    }

    pub fn text(&self, key: &str) -> Option<String> {
        match self.value(key)? {
            // `argument-hint: [file]` is meant as text.
            Node::List(items) => Some(format!("[{}]", scalars(items).collect::<Vec<_>>().join(", "))),
            node => node.scalar().map(|text| text.trim().to_owned()),
        }
    }

    /// A list, or text with commas.
    pub fn list(&self, key: &str) -> Vec<String> {
        let items: Vec<_> = match self.value(key) {
            Some(Node::List(items)) => scalars(items).collect(),
            Some(node) => {
                let text = node.scalar().unwrap_or_default();
                let text = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text);
                split_outside_brackets(text, |c| c == ',').unwrap_or_else(|| text.split(',').collect())
            }
            None => Vec::new(),
        };
        items.into_iter().map(|item| unquoted(item.trim())).filter(|item| !item.is_empty()).map(String::from).collect()
    }

    pub fn switch(&self, key: &str) -> Result<Option<bool>> {
        let Some(node) = self.value(key) else { return Ok(None) };
        match node.scalar().map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "yes" | "on") => Ok(Some(true)),
            Some("false" | "no" | "off") => Ok(Some(false)),
            _ => Err(self
                .malformed(key, "is neither true nor false")
                .hint(format!("write `{key}: true` or `{key}: false`"))),
        }
    }

    pub fn allowed_tools(&self) -> Result<Option<Vec<ToolGlob>>> {
        const KEY: &str = "allowed-tools";
        let malformed = |why: &str| {
            self.malformed(KEY, why).hint("write it as in `allowed-tools: Read Grep Bash(git add:*)`, or `[]` for none")
        };
        let items = match self.value(KEY) {
            None => return Ok(None),
            Some(Node::List(items)) => &items[..],
            Some(node) => std::slice::from_ref(node),
        };
        let mut tools = Vec::new();
        for item in items {
            let Node::Text(text) = item else { return Err(malformed("is not text or a list of tool names")) };
            let entries = split_outside_brackets(text, |c| c == ',' || c.is_whitespace());
            for entry in entries.ok_or_else(|| malformed("has an unmatched bracket"))? {
                tools.push(entry.parse().map_err(|_| malformed(&format!("holds `{entry}`, which names no tool")))?);
            }
        }
        Ok(Some(tools))
    }

    fn malformed(&self, key: &str, why: &str) -> Error {
        Error::invalid(Cause::PermissionField, format!("line {}: `{key}` {why}", self.locate(key).0))
    }
}

fn scalars(items: &[Node]) -> impl Iterator<Item = &str> {
    items.iter().filter_map(Node::scalar)
}

/// The non-empty parts between separators that stand outside `()` and `{}`. None if those do not pair up.
fn split_outside_brackets(text: &str, is_separator: impl Fn(char) -> bool) -> Option<Vec<&str>> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0usize);
    for (at, c) in text.char_indices() {
        match c {
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.checked_sub(1)?,
            c if depth == 0 && is_separator(c) => {
                parts.push(&text[start..at]);
                start = at + c.len_utf8();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts.retain(|part| !part.is_empty());
    (depth == 0).then_some(parts)
}
