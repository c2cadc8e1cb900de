//! Findings as SARIF 2.1.0.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::{Finding, Inspection, Skipped, base::text, cli::gate::Gate};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const INVALID: (&str, &str) = ("invalid", "A skill that cannot be read, and so was not inspected");
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) fn log(skills: &[Inspection], skipped: &[Skipped], gate: &Gate, repository: &Path) -> Value {
    let mut results = Vec::new();
    for (skill, finding) in skills.iter().flat_map(|skill| skill.findings.iter().map(move |finding| (skill, finding))) {
        let level = if gate.fails_on(finding) { "error" } else { "warning" };
        let place = location(&Path::new(&skill.path).join(&finding.file), finding.line, repository);
        let mut found = result(finding.code, level, &finding.message, place);
        found["partialFingerprints"] = json!({"skillcell/v1": finding.fingerprint.hex()});
        if gate.has_accepted(finding) {
            found["suppressions"] = json!([{"kind": "external", "status": "accepted"}]);
        }
        results.push(found);
    }
    for Skipped { path, message, .. } in skipped {
        let file = Some(Path::new(path).join("SKILL.md")).filter(|file| file.is_file()).unwrap_or(path.into());
        let message = message.replace(&format!("{}/", repository.display()), "");
        results.push(result(INVALID.0, "error", &message, location(&file, 1, repository)));
    }
    let rule = |(id, words): (&str, &str)| json!({"id": id, "shortDescription": {"text": words}});
    let rules: Vec<_> = Finding::KINDS.into_iter().chain([INVALID]).map(rule).collect();
    let driver = json!({"name": "skillcell", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules});
    json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]})
}

fn result(rule: &str, level: &str, message: &str, location: Value) -> Value {
    json!({"ruleId": rule, "level": level, "message": {"text": as_plain_text(message)}, "locations": [location]})
}

/// A viewer takes brackets for a link, and braces for a placeholder.
fn as_plain_text(message: &str) -> String {
    let marks = [("\\", "\\\\"), ("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")];
    marks
        .iter()
        .fold(text::one_line(&text::visible(message)), |message, (mark, escaped)| message.replace(mark, escaped))
}

fn location(file: &Path, line: usize, repository: &Path) -> Value {
    let encoded = |path: &Path| utf8_percent_encode(&path.to_string_lossy(), IN_PATH).to_string();
    let artifact = match file.strip_prefix(repository) {
        Ok(inside) => json!({"uri": encoded(inside), "uriBaseId": "%SRCROOT%"}),
        Err(_) if file.is_absolute() => json!({"uri": format!("file://{}", encoded(file))}),
        Err(_) => json!({"uri": encoded(file)}),
    };
    json!({"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line}}})
}
