//! What a new version of a skill changes.

use crate::{
    Pin, Snapshot,
    base::{diff, text},
};

const MAX_DIFFED: usize = 1 << 20;

/// `old` is none where the installed copy can no longer be trusted to be what was pinned.
pub(crate) fn describe((pin, old): (&Pin, Option<&Snapshot>), (new_pin, new): (&Pin, &Snapshot)) -> String {
    let mut lines = Vec::new();
    let (before, after) = (old.map(requests), requests(new));
    let gained = after.iter().filter(|request| !before.as_ref().is_some_and(|before| before.contains(request)));
    lines.extend(gained.map(|request| format!("+ asks for: {request}")));
    lines.extend(
        before
            .iter()
            .flatten()
            .filter(|request| !after.contains(request))
            .map(|request| format!("- asks for: {request}")),
    );
    if lines.is_empty() {
        lines.push("  asks for the same as before".into());
    }
    lines.extend((pin.source != new_pin.source).then(|| format!("source: {} → {}", pin.source, new_pin.source)));
    let follows = |pin: &Pin| pin.reference.clone().unwrap_or_else(|| "HEAD".into());
    if pin.reference != new_pin.reference {
        lines.push(format!("ref, which `update` follows: {} → {}", follows(pin), follows(new_pin)));
    } else if let Some(reference) = &pin.reference {
        lines.push(format!("ref: {reference}"));
    }
    lines.extend((pin.path != new_pin.path).then(|| format!("path: {} → {}", pin.path, new_pin.path)));
    lines.extend(pin.commit.as_ref().zip(new_pin.commit.as_ref()).map(|(old, new)| format!("commit: {old} → {new}")));
    lines.extend(pin.files.keys().filter(|path| new.file(path).is_none()).map(|path| format!("removed {path}")));
    for (path, file) in new.files().filter(|(path, file)| pin.files.get(*path) != Some(&file.digest())) {
        lines.push(format!(
            "{} {path} ({} bytes)",
            if pin.files.contains_key(path) { "changed" } else { "added" },
            file.bytes().len()
        ));
        let as_text = |bytes| text::decode(bytes).ok().filter(|text| text.len() <= MAX_DIFFED);
        let earlier = old.and_then(|old| as_text(old.file(path)?.bytes())).unwrap_or_default();
        if let Some(now) = as_text(file.bytes()) {
            lines.extend(diff::unified(&earlier, &now).lines().map(|line| format!("    {line}")));
        }
    }
    lines.iter().map(|line| format!("{}\n", text::visible(line))).collect()
}

fn requests(skill: &Snapshot) -> Vec<String> {
    let mut asks = skill.request().map_or_else(|| vec!["whatever the policy gives it".into()], crate::Request::phrases);
    asks.extend(skill.metadata().allowed_tools.iter().flatten().map(|tool| format!("allowed-tools {tool}")));
    asks.extend(skill.tools().iter().map(|tool| format!("to offer the tool {}", tool.name)));
    asks
}
