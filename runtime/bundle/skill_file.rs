use std::collections::HashSet;

use serde::Serialize;

use crate::{
    Cause, Error, Result, SkillName, ToolGlob, Warning,
    base::{text, yaml::Node},
    bundle::frontmatter::{Frontmatter, PERMISSION_KEYS},
};

pub(super) const MAX_BYTES: u64 = 1 << 20;
pub(super) const MAX_DESCRIPTION: usize = 1024;
const MAX_ARGUMENTS: usize = 64;

/// What a skill's frontmatter says. The text in it is the author's, as written.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Metadata {
    pub name: SkillName,
    pub description: String,
    pub license: Option<String>,
    pub compatibility: Option<String>,
    pub category: Option<String>,
    pub argument_hint: Option<String>,
    /// The names by which the body refers to its arguments, in their order.
    pub arguments: Vec<String>,
    /// From `when_to_use`.
    pub hint: Option<String>,
    pub tags: Vec<String>,
    pub aliases: Vec<String>,
    pub triggers: Vec<String>,
    pub examples: Vec<String>,
    /// Globs for the files that the skill is about.
    pub paths: Vec<String>,
    /// Narrows tools, and never grants.
    pub allowed_tools: Option<Vec<ToolGlob>>,
    pub model_invocable: bool,
    pub user_invocable: bool,
    /// It declares `hooks`, which skillcell never runs and other hosts may.
    pub has_hooks: bool,
}

/// A parsed `SKILL.md`.
///
/// ```
/// let file = skillcell::SkillFile::parse(b"---\nname: minutes\ndescription: Write minutes.\n---\nBe brief.")?;
/// assert_eq!((&*file.metadata.name, &*file.body), ("minutes", "Be brief."));
/// # Ok::<(), skillcell::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SkillFile {
    pub metadata: Metadata,
    pub body: String,
    pub warnings: Vec<Warning>,
}

impl SkillFile {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        Self::parse_in(bytes, None)
    }

    /// Every key of the frontmatter, if it is valid YAML as it stands.
    pub(crate) fn frontmatter_as_json(bytes: &[u8]) -> Option<serde_json::Map<String, serde_json::Value>> {
        serde_yaml::from_str(Frontmatter::read(std::str::from_utf8(bytes).ok()?).ok()?.source).ok()
    }

    /// Parse the file of the folder with this name.
    pub(crate) fn parse_in(bytes: &[u8], folder: Option<&str>) -> Result<Self> {
        if bytes.len() as u64 > MAX_BYTES {
            return Err(too_large());
        }
        let text = text::decode(bytes)?;
        let front = Frontmatter::read(&text)?;
        let mut warnings = front.warnings.clone();
        check_keys(&front, &mut warnings)?;
        let metadata = Metadata {
            name: name(&front, folder)?,
            description: description(&front, &mut warnings)?,
            license: front.text("license"),
            compatibility: front.text("compatibility"),
            category: front.text("category"),
            argument_hint: front.text("argument-hint"),
            arguments: argument_names(&front),
            hint: front.text("when_to_use"),
            tags: front.list("tags"),
            aliases: front.list("aliases"),
            triggers: front.list("triggers"),
            examples: front.list("examples"),
            paths: front.list("paths"),
            allowed_tools: front.allowed_tools()?,
            model_invocable: front.switch("disable-model-invocation")? != Some(true),
            user_invocable: front.switch("user-invocable")? != Some(false),
            has_hooks: front.get("hooks").is_some(),
        };
        Ok(Self { metadata, body: front.body.trim_start_matches('\n').trim_end().into(), warnings })
    }
}

pub(super) fn too_large() -> Error {
    Error::limit(Cause::TooLarge, "over the limit of 1 MiB").hint("move reference text to files beside it")
}

fn check_keys(front: &Frontmatter<'_>, warnings: &mut Vec<Warning>) -> Result<()> {
    let mut seen = HashSet::new();
    for (key, _) in &front.entries {
        let line = || front.locate(key).0;
        if key == "<<" {
            return Err(Error::invalid(
                Cause::Yaml,
                "the frontmatter has a merge key `<<`, which hosts read differently",
            )
            .hint("write the merged keys out"));
        }
        if !seen.insert(key) {
            if PERMISSION_KEYS.contains(&&**key) || key == "name" || key == "description" {
                return Err(Error::invalid(Cause::DuplicateKey, format!("line {}: `{key}` is given twice", line()))
                    .hint("delete one of the two"));
            }
            if !warnings.iter().any(|warning| warning.cause == Cause::DuplicateKey) {
                warnings.push(Warning::new(
                    Cause::DuplicateKey,
                    format!("line {}: `{key}` is given twice; the first counts", line()),
                ));
            }
        }
        let letters =
            |key: &str| key.bytes().filter(u8::is_ascii_alphabetic).map(|b| b.to_ascii_lowercase()).collect::<Vec<_>>();
        if let Some(meant) = PERMISSION_KEYS.iter().find(|meant| *meant != key && letters(meant) == letters(key)) {
            warnings.push(Warning::new(
                Cause::MisspeltKey,
                format!("`{key}` has no effect in any host; the key is `{meant}`"),
            ));
        }
    }
    Ok(())
}

fn name(front: &Frontmatter<'_>, folder: Option<&str>) -> Result<SkillName> {
    let written = front.get("name").and_then(Node::scalar).map(str::trim);
    let mend = || match (folder, folder.or(written).and_then(SkillName::nearest)) {
        (Some(folder), Some(name)) if *name != *folder && written == Some(&name) => {
            format!("rename the folder to `{name}`")
        }
        (Some(folder), Some(name)) if *name != *folder => {
            format!("rename the folder to `{name}` and write `name: {name}`")
        }
        (_, Some(name)) => format!("write `name: {name}`"),
        (_, None) => "name the folder and the skill alike, as in `name: my-skill`".into(),
    };
    let fault = |cause: Cause, message: String| {
        Error::invalid(cause, format!("line {}: {message}", front.locate("name").0)).hint(mend())
    };
    let name: SkillName = written
        .ok_or_else(|| fault(Cause::Name, "there is no `name`".into()))?
        .parse()
        .map_err(|why| fault(Cause::Name, why))?;
    match folder {
        Some(folder) if folder != &*name => {
            Err(fault(Cause::NameMismatch, format!("the name `{name}` differs from the folder's, `{folder}`")))
        }
        _ => Ok(name),
    }
}

/// A number is no name, since `$1` means something else.
fn argument_names(front: &Frontmatter<'_>) -> Vec<String> {
    let entries = front.list("arguments");
    let names = entries.iter().flat_map(|entry| entry.split_whitespace());
    names.filter(|name| !name.bytes().all(|byte| byte.is_ascii_digit())).take(MAX_ARGUMENTS).map(String::from).collect()
}

fn description(front: &Frontmatter<'_>, warnings: &mut Vec<Warning>) -> Result<String> {
    let description = front.get("description").and_then(Node::scalar).unwrap_or_default().trim();
    let (line, written) = front.locate("description");
    if description.is_empty() {
        return Err(Error::invalid(Cause::Description, format!("line {line}: there is no `description`"))
            .hint("add `description: What it does, and when to use it.`"));
    }
    if !written.trim_start().starts_with(['"', '\'', '|', '>']) && written.contains(" #") && !description.contains(" #")
    {
        let message = format!("line {line}: YAML reads the description from ` #` on as a comment; put it in quotes");
        warnings.push(Warning::new(Cause::CommentInValue, message));
    }
    let length = description.chars().count();
    if length > MAX_DESCRIPTION {
        let message =
            format!("line {line}: the description has {length} characters; the index shows {MAX_DESCRIPTION}");
        warnings.push(Warning::new(Cause::LongDescription, message));
    }
    Ok(description.into())
}
