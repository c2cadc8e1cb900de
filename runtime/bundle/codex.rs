//! Codex's mark for a skill that only a user may invoke.

use crate::{
    Cause, SkillFile, Warning,
    base::{
        text,
        yaml::{self, Node},
    },
};

pub(super) const FILE: &str = "agents/openai.yaml";
pub(super) const MAX_BYTES: usize = 64 << 10;
const KEY: &str = "allow_implicit_invocation";

/// Take the skill from the model if the file says `policy: {allow_implicit_invocation: false}`.
pub(super) fn apply(bytes: &[u8], skill: &mut SkillFile) {
    if bytes.len() > MAX_BYTES || !text::decode(bytes).is_ok_and(|text| text.contains(KEY)) {
        return;
    }
    let Ok(file) = yaml::read::<Option<Node>>(bytes, MAX_BYTES) else { return keep_from_model(skill) };
    let Some(mark) = file.as_ref().and_then(|file| file.get("policy")?.get(KEY)) else { return };
    match mark.scalar() {
        Some("true") => {}
        Some("false") => skill.metadata.model_invocable = false,
        _ => keep_from_model(skill),
    }
}

/// Of the two guesses, this is the one that gives a model nothing that it was not meant to have.
fn keep_from_model(skill: &mut SkillFile) {
    skill.metadata.model_invocable = false;
    let message = format!("`{KEY}` in {FILE} cannot be read as true or false, so only a user may invoke the skill");
    skill.warnings.push(Warning::new(Cause::CodexMark, message));
}
