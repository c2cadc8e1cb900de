//! The exact rules of the Agent Skills specification, for authors.

use crate::{
    Cause, Error, Result, Snapshot,
    base::yaml::Node,
    bundle::{frontmatter::Frontmatter, skill_file::MAX_DESCRIPTION},
};

const KEYS: [&str; 6] = ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];

impl Snapshot {
    /// Refuse what loads here but breaks the specification, naming every breach.
    pub fn check_strictly(&self) -> Result<()> {
        let breach = |message: String| Error::invalid(Cause::Specification, message).at(self.place_of("SKILL.md"));
        let file =
            self.file("SKILL.md").ok_or_else(|| breach("the file must be named `SKILL.md`, in capitals".into()))?;
        if !file.bytes().starts_with(b"---") {
            return Err(breach(
                "line 1 must be `---`, in UTF-8 with no byte order mark or blank line before it".into(),
            ));
        }
        let text = crate::base::text::decode(file.bytes())?;
        let front = Frontmatter::read(&text)?;
        let unread =
            self.warnings().iter().filter(|warning| matches!(warning.cause, Cause::Yaml | Cause::DuplicateKey));
        let mut breaches: Vec<_> = unread.map(|warning| warning.message.clone()).collect();
        for (key, value) in &front.entries {
            let up_to = |most| matches!(value, Node::Text(text) if (1..=most).contains(&text.trim().chars().count()));
            let is_text = |node: &Node| matches!(node, Node::Text(_));
            let rule = match (&**key, value) {
                ("description", _) if !up_to(MAX_DESCRIPTION) => "must have 1 to 1024 characters",
                ("compatibility", _) if !up_to(500) => "must have 1 to 500 characters",
                ("license", _) if !is_text(value) => "must be text",
                ("allowed-tools", _) if !is_text(value) => "must be text, with spaces between the tools",
                ("metadata", Node::Map(entries)) if entries.iter().all(|(k, v)| is_text(k) && is_text(v)) => continue,
                ("metadata", _) => "must map text to text; put numbers in quotes",
                (key, _) if !KEYS.contains(&key) => "is not in the specification; move it under `metadata`",
                _ => continue,
            };
            breaches.push(format!("line {}: `{key}` {rule}", front.locate(key).0));
            if breaches.len() >= 20 {
                break;
            }
        }
        if breaches.is_empty() { Ok(()) } else { Err(breach(breaches.join("; "))) }
    }
}
