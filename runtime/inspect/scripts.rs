//! What can be told about a bundle's scripts without running them.

use std::{
    cell::{Cell, LazyCell},
    collections::{BTreeSet, HashSet},
    sync::LazyLock,
};

use regex::Regex;
use serde::Serialize;

use crate::{
    Snapshot, Verdict,
    inspect::needs::{self, Need},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Language {
    Component,
    Python,
    Shell,
    /// One that only a native cell runs.
    Other {
        program: &'static str,
    },
}

/// By the extension or, with none that is known, by the first line.
pub(crate) fn language(path: &str, bytes: &[u8]) -> Option<Language> {
    let by_name = |name: &str| match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "wasm" => Some(Language::Component),
        "py" | "python" | "uv" => Some(Language::Python),
        "sh" | "bash" => Some(Language::Shell),
        "zsh" => Some(Language::Other { program: "zsh" }),
        "fish" => Some(Language::Other { program: "fish" }),
        "js" | "mjs" | "cjs" | "ts" | "node" | "deno" | "bun" => Some(Language::Other { program: "node" }),
        "ps" | "pwsh" => Some(Language::Other { program: "pwsh" }),
        "rb" | "ruby" => Some(Language::Other { program: "ruby" }),
        "pl" | "perl" => Some(Language::Other { program: "perl" }),
        _ => None,
    };
    let shebang = || {
        let line = bytes.strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()?;
        String::from_utf8_lossy(line).split(['/', ' ', '\r']).find_map(by_name)
    };
    let extension = path.rsplit_once('.').and_then(|(_, extension)| by_name(&extension.to_ascii_lowercase()));
    extension.or_else(shebang).or_else(|| bytes.starts_with(b"\0asm").then_some(Language::Component))
}

/// A script in a bundle.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Script {
    pub file: String,
    /// Why it, or some of it, will not run in a cell.
    pub obstacle: Option<String>,
    /// Its inline dependencies (PEP 723).
    pub dependencies: Vec<String>,
}

/// `modules` are those that Python can import here, if that is known.
pub(crate) fn survey(skill: &Snapshot, modules: impl FnOnce() -> Option<Vec<String>>) -> (Verdict, Vec<Script>) {
    let importable = LazyCell::new(|| modules().map(HashSet::<String>::from_iter));
    let imports_unchecked = Cell::new(false);
    let is_importable = |module: &str| {
        imports_unchecked.set(importable.is_none());
        importable.as_ref().is_none_or(|modules| modules.contains(module))
    };
    let found = scripts_of(skill);
    let needs = needs::of_each_file(skill, &found, is_importable);

    let mut verdict = Verdict::default();
    if !found.is_empty() || needs::has_code(skill.body()) {
        verdict = Verdict::new(needs.values().flatten().collect::<BTreeSet<_>>());
        verdict.imports_unchecked = imports_unchecked.get();
    }
    let script = |(path, language): (&str, Language)| {
        let lacks = needs.get(path).and_then(|needs| Verdict::new(needs).lacks());
        let source = skill.file(path).filter(|_| language == Language::Python);
        Script {
            file: path.into(),
            obstacle: lacks.map(|lacks| format!("needs {lacks}")),
            dependencies: source.map(|file| dependencies(&String::from_utf8_lossy(file.bytes()))).unwrap_or_default(),
        }
    };
    (verdict, found.into_iter().filter(|(_, language)| *language != Language::Component).map(script).collect())
}

/// Whether a command line needs nothing that a WebAssembly cell lacks, and something that only such a cell has:
/// a component, or a program for which `is_lacking` holds.
pub(crate) fn needs_wasm(
    skill: &Snapshot,
    line: &str,
    modules: impl FnOnce() -> Option<Vec<String>>,
    is_lacking: impl Fn(&str) -> bool,
) -> bool {
    let importable = LazyCell::new(modules);
    let is_importable = |module: &str| importable.as_ref().is_some_and(|all| all.iter().any(|known| known == module));
    let needs = needs::of_command_line(skill, line, || scripts_of(skill), is_importable);
    let only_in_wasm =
        |need: &Need| *need == Need::Component || matches!(need, Need::BuiltIn(name) if is_lacking(name));
    Verdict::new(&needs).lacks().is_none() && needs.iter().any(only_in_wasm)
}

/// The programs that a command line calls, itself or through the skill's scripts, and that a WebAssembly cell lacks.
pub(crate) fn programs_lacking(skill: &Snapshot, line: &str) -> Vec<String> {
    Verdict::new(&needs::of_command_line(skill, line, || scripts_of(skill), |_| true)).programs
}

pub(super) fn scripts_of(skill: &Snapshot) -> Vec<(&str, Language)> {
    let has_component = skill.file(skill.interface().component()).is_some();
    let mut found = Vec::new();
    for (path, file) in skill.files() {
        match language(path, file.bytes()) {
            // The source of the skill's component.
            Some(Language::Python) if &**path == "tools.py" && has_component => {}
            // Most likely a sample, or a part of a web page.
            Some(Language::Other { .. }) if !path.starts_with("scripts/") && !file.bytes().starts_with(b"#!") => {}
            language => found.extend(language.map(|language| (&**path, language))),
        }
    }
    found
}

fn dependencies(source: &str) -> Vec<String> {
    static LIST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)^\s*dependencies\s*=\s*\[((?:"[^"]*"|'[^']*'|#[^\n]*|[\s,])*)\]"#).expect("a fixed pattern")
    });
    static ITEM: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""([^"]*)"|'([^']*)'|#[^\n]*"#).expect("a fixed pattern"));
    let block = source
        .lines()
        .skip_while(|line| line.trim_end() != "# /// script")
        .skip(1)
        .take_while(|line| line.trim_end() != "# ///");
    let toml = block.map_while(|line| line.strip_prefix('#')).collect::<Vec<_>>().join("\n");
    let Some(list) = (!toml.is_empty()).then(|| LIST.captures(&toml)).flatten() else { return Vec::new() };
    ITEM.captures_iter(&list[1]).filter_map(|item| Some(item.get(1).or(item.get(2))?.as_str().into())).collect()
}
