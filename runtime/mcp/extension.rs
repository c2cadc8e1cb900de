//! The skills extension: `skill://` resources with digests, from the same snapshots that run.
//!
//! A client checks these bytes against their digests, so they cannot be made safe by changing them. A skill whose
//! text would have had to change, that a client could take orders from, or that is past the extension's limits, is
//! left to the tools.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::{ErrorData, model::*};

use crate::{Metadata, Session, SkillFile, Snapshot, base::text, inspect::inline_commands, mcp::Answer};

const PAGE: usize = 100;
/// The extension's limits for one skill.
const MAX_FILES: usize = 512;
const MAX_BYTES: u64 = 16 << 20;
const NOT_CARRIED: &str = "the extension cannot carry this skill; use the `skill` tool";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

fn uri(skill: &str, path: &str) -> String {
    format!("skill://{skill}/{}", utf8_percent_encode(path, ESCAPED))
}

fn entry(skill: &Snapshot) -> Option<Skill> {
    let own = skill.file(skill.skill_file_name())?.bytes();
    let small = skill.files().count() <= MAX_FILES
        && skill.files().map(|(_, file)| file.bytes().len() as u64).sum::<u64>() <= MAX_BYTES;
    let mut keys = serde_json::Value::from(
        SkillFile::frontmatter_as_json(own).filter(|_| small && stays_text(own) && is_inert(skill))?,
    );
    let written = keys.clone();
    text::clean_json(&mut keys);
    let resource = |(path, file): (&crate::BundlePath, &crate::BundleFile)| {
        SkillResource::new(
            uri(skill.name(), if **path == *skill.skill_file_name() { SKILL_MD } else { path }),
            file.digest().to_string(),
            file.bytes().len() as u64,
        )
    };
    let entry = Skill::new(
        uri(skill.name(), SKILL_MD),
        serde_json::from_value(keys.clone()).ok()?,
        SkillResources::Files(skill.files().map(resource).collect()),
    );
    (keys == written && entry.validate().is_ok()).then_some(entry)
}

/// Whether a client that loads it as a skill of its own would find nothing in it to run or to approve.
fn is_inert(skill: &Snapshot) -> bool {
    has_inert_keys(skill.metadata()) && inline_commands(skill.body()).next().is_none()
}

fn has_inert_keys(skill: &Metadata) -> bool {
    !skill.has_hooks && skill.allowed_tools.is_none()
}

fn stays_text(bytes: &[u8]) -> bool {
    std::str::from_utf8(bytes).is_ok_and(|own| text::for_result(own) == own)
}

/// The skills after the one that the cursor names, and the next cursor.
fn page(session: &Session, cursor: Option<String>) -> (Vec<Arc<crate::Skill>>, Option<String>) {
    let mut skills = session.skills();
    skills.retain(|skill| cursor.as_deref().is_none_or(|last| *skill.metadata.name > *last));
    let next = (skills.len() > PAGE).then(|| skills[PAGE - 1].metadata.name.to_string());
    skills.truncate(PAGE);
    (skills, next)
}

pub(super) fn list_skills(session: &Session, cursor: Option<String>) -> Answer<ListSkillsResult> {
    let (skills, next_cursor) = page(session, cursor);
    let entries = skills.iter().filter_map(|skill| entry(&*session.snapshot(&skill.metadata.name).ok()?));
    Ok(ListSkillsResult { next_cursor, ..ListSkillsResult::with_all_items(entries.collect()) })
}

pub(super) fn list_resources(session: &Session, cursor: Option<String>) -> ListResourcesResult {
    let (skills, next_cursor) = page(session, cursor);
    let resource = |skill: &Arc<crate::Skill>| {
        let about = &skill.metadata;
        Resource::new(uri(&about.name, SKILL_MD), about.name.to_string())
            .with_description(crate::prompt::summary(&about.description))
            .with_mime_type("text/markdown")
    };
    let carried = skills.iter().filter(|skill| has_inert_keys(&skill.metadata));
    ListResourcesResult { next_cursor, ..ListResourcesResult::with_all_items(carried.map(resource).collect()) }
}

fn open(session: &Session, uri: &str) -> Result<(Arc<Snapshot>, String), String> {
    let (name, path) =
        uri.strip_prefix("skill://").and_then(|rest| rest.split_once('/')).ok_or("it is not `skill://NAME/PATH`")?;
    let skill = session.snapshot(name).map_err(|error| error.with_hint())?;
    if **skill.name() != *name {
        return Err(format!("the skill's name is `{}`", skill.name()));
    }
    let path = if path == SKILL_MD {
        skill.skill_file_name().into()
    } else {
        percent_decode_str(path).decode_utf8_lossy().into()
    };
    Ok((skill, path))
}

pub(super) fn get_skill(session: &Session, uri: &str) -> Answer<GetSkillResult> {
    let found = open(session, uri).and_then(|(skill, _)| entry(&skill).ok_or(NOT_CARRIED.into()));
    found.map(GetSkillResult::new).map_err(|why| ErrorData::invalid_params(text::visible(&why).into_owned(), None))
}

pub(super) fn read(session: &Session, uri: &str) -> Answer<ReadResourceResult> {
    let missing = |why: String| {
        ErrorData::resource_not_found(text::visible(&why).into_owned(), Some(serde_json::json!({"uri": uri})))
    };
    let (skill, path) = open(session, uri).map_err(missing)?;
    let bytes = skill.find(&path).map_err(|error| missing(error.message))?.1.bytes();
    if path == skill.skill_file_name() {
        if !is_inert(&skill) {
            return Err(missing(NOT_CARRIED.into()));
        }
        // Reading the instructions is activating the skill, for the audit log.
        session.activate(skill.name(), "").map_err(|error| missing(error.message))?;
    }
    let contents = match stays_text(bytes) {
        true => ResourceContents::text(String::from_utf8_lossy(bytes), uri).with_mime_type(if path.ends_with(".md") {
            "text/markdown"
        } else {
            "text/plain"
        }),
        false => ResourceContents::blob(BASE64_STANDARD.encode(bytes), uri).with_mime_type("application/octet-stream"),
    };
    Ok(ReadResourceResult::new(vec![contents]))
}
