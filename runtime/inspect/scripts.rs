//! What can be told about a bundle's scripts without running them.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;
use serde::Serialize;

use crate::Snapshot;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Language {
    Component,
    Python,
    /// One that no cell runs.
    Other(&'static str),
}

/// By the extension or, with none that is known, by the first line.
pub(crate) fn language(path: &str, bytes: &[u8]) -> Option<Language> {
    let by_name = |name: &str| match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "wasm" => Some(Language::Component),
        "py" | "python" | "uv" => Some(Language::Python),
        "sh" | "bash" | "zsh" | "fish" => Some(Language::Other("shell")),
        "js" | "mjs" | "cjs" | "ts" | "node" | "deno" | "bun" => Some(Language::Other("JavaScript")),
        "ps" | "pwsh" => Some(Language::Other("PowerShell")),
        "rb" | "ruby" => Some(Language::Other("Ruby")),
        "pl" | "perl" => Some(Language::Other("Perl")),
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
pub(crate) fn survey(skill: &Snapshot, modules: impl FnOnce() -> Option<Vec<String>>) -> Vec<Script> {
    let importable = std::cell::LazyCell::new(|| {
        let own = skill.files().flat_map(|(path, _)| path.trim_end_matches(".py").split('/')).map(String::from);
        modules().map(|modules| modules.into_iter().chain(own).collect::<HashSet<_>>())
    });
    let script = |(path, file): (&crate::BundlePath, &crate::BundleFile)| {
        let (obstacle, dependencies) = match language(path, file.bytes())? {
            Language::Component => return None,
            // The source of the skill's component.
            Language::Python if &**path == "tools.py" && skill.file(skill.interface().component()).is_some() => {
                return None;
            }
            Language::Other(_) if !path.starts_with("scripts/") && !file.bytes().starts_with(b"#!") => return None,
            Language::Other(name) => (Some(format!("will not run: a cell has no {name}")), Vec::new()),
            Language::Python => {
                let source = String::from_utf8_lossy(file.bytes());
                (obstacle(&source, importable.as_ref()), dependencies(&source))
            }
        };
        Some(Script { file: path.to_string(), obstacle, dependencies })
    };
    skill.files().filter_map(script).collect()
}

/// Whether its instructions show Python for a model to adapt and run, rather than only calls of its own scripts.
pub(crate) fn asks_for_code(skill: &Snapshot) -> bool {
    static PYTHON: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
        let pattern = r"(?im-u)^[ \t>]*(```|~~~) *py(thon)?3?\b|\bpython3? +(-c\b|-? *<<)";
        regex::bytes::Regex::new(pattern).expect("a fixed pattern")
    });
    skill.files().any(|(path, file)| path.to_lowercase().ends_with(".md") && PYTHON.is_match(file.bytes()))
}

fn obstacle(source: &str, importable: Option<&HashSet<String>>) -> Option<String> {
    // An import that is indented is usually optional. Text in docstrings is passed over.
    let code = source.split("\"\"\"").step_by(2).flat_map(str::lines);
    let imported = code.flat_map(|line| {
        let from = line.strip_prefix("from ").and_then(|rest| Some(rest.split_once(" import ")?.0));
        let names = line.strip_prefix("import ").or(from).and_then(|names| names.split(['#', ';']).next());
        names
            .into_iter()
            .flat_map(|names| names.split(','))
            .filter_map(|name| name.trim().split([' ', '.']).next().filter(|name| !name.is_empty()))
    });
    let missing: std::collections::BTreeSet<_> =
        imported.filter(|name| importable.is_some_and(|known| !known.contains(*name))).take(8).collect();
    if !missing.is_empty() {
        return Some(format!(
            "fails where it imports {}, which is not built in or pinned",
            missing.into_iter().collect::<Vec<_>>().join(", ")
        ));
    }
    let uses = [
        (&["subprocess.", "from subprocess ", "os.system(", "os.popen(", "os.exec"][..], "starts a process"),
        (&["socket.socket(", "socket.create_connection(", "HTTPServer(", "TCPServer(", "smtplib."], "opens a socket"),
        (&["ctypes."], "calls native code"),
    ];
    uses.iter()
        .find(|(signs, _)| signs.iter().any(|sign| source.contains(sign)))
        .map(|(_, what)| format!("fails where it {what}"))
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
