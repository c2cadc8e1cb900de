//! Each client's own rules against its shell going round the sandbox. They stop accidents, and are no boundary.

use serde_json::{Value, json};

use crate::{
    Host, Result,
    cli::connect::{
        client::{Client, Folders},
        edit::{Action, Change, Content, Edit},
        json_file,
    },
    inspect::scripts,
};

/// The commands that widen what skills may do, or that run them with the operator's word.
const OPERATORS: [&str; 10] =
    ["allow", "enable", "install", "update", "workflow", "connect", "call", "exec", "route", "run"];
const INTERPRETERS: [&str; 5] = ["python3", "python", "bash", "sh", "node"];
const HEADING: &str = "# Written by `skillcell connect --apply`, which replaces this file.";
const WHY: &str = "Only the user runs this. Use the tools of the skillcell server.";

pub(super) fn edit(client: Client, host: &Host, folders: &Folders) -> Result<Edit> {
    // From the home folder down, so that `~/…` and `$HOME/…` match too.
    let bundles = host.home().bundles();
    let store = bundles.strip_prefix(&folders.user).unwrap_or(&bundles).to_string_lossy();
    let commands = OPERATORS.map(|command| format!("skillcell {command}"));
    let phrases = || commands.iter().map(String::as_str).chain([&*store]);
    let in_project = |file: &str, changes| Edit { file: folders.project.join(file), content: Content::Json(changes) };
    let deny = |rule: String| Change::new(&["permissions", "deny"], Action::AddToList(rule.into()));
    Ok(match client {
        Client::ClaudeCode => in_project(
            ".claude/settings.json",
            phrases().map(|phrase| deny(format!("Bash(*{}*)", glob(phrase)))).collect(),
        ),
        Client::Opencode => {
            let mut changes = vec![
                Change::new(&["permission"], Action::SpellOut(None)),
                Change::new(&["permission", "bash"], Action::SpellOut(opencodes_word_for_bash(folders))),
            ];
            for phrase in phrases() {
                let pattern = format!("*{}*", glob(phrase));
                changes.push(Change::new(&["permission", "bash", &pattern], Action::SetLast("deny".into())));
            }
            Edit { file: client.project_file(&folders.project), content: Content::Json(changes) }
        }
        Client::Cursor => {
            let mut changes = vec![Change::new(&["permissions", "allow"], Action::SetIfMissing(json!([])))];
            changes.extend(OPERATORS.map(|command| deny(format!("Shell(skillcell:{command}*)"))));
            changes.push(deny(format!("Shell(*:*{}*)", glob(&store))));
            in_project(".cursor/cli.json", changes)
        }
        Client::Vscode => {
            let pattern = format!("/{}/", any_of(phrases()).replace('/', r"\/"));
            let ask = Action::Set(json!({"approve": false, "matchCommandLine": true}));
            in_project(".vscode/settings.json", vec![Change::new(&["chat.tools.terminal.autoApprove", &pattern], ask)])
        }
        Client::Gemini => {
            let pattern = json!(format!(".*({})", any_of(phrases())));
            let rule = format!(
                "{HEADING}\n[[rule]]\ntoolName = \"run_shell_command\"\ncommandRegex = {pattern}\n\
                 decision = \"deny\"\npriority = 999\n"
            );
            Edit { file: folders.gemini().join("policies/skillcell.toml"), content: Content::Whole(rule) }
        }
        Client::Codex => {
            Edit { file: folders.codex().join("rules/skillcell.rules"), content: Content::Whole(codex_rules(host)?) }
        }
    })
}

/// A project's rules for `bash` take the place of a single word in the user's settings, so they must repeat it.
fn opencodes_word_for_bash(folders: &Folders) -> Option<Value> {
    let word = |file: &str| {
        let settings = json_file::value(&std::fs::read_to_string(folders.opencode().join(file)).ok()?)?;
        Some(settings["permission"]["bash"].clone()).filter(Value::is_string)
    };
    ["opencode.jsonc", "opencode.json", "config.json"].into_iter().find_map(word)
}

/// Codex matches whole words only, so each script that is installed now has to be named.
fn codex_rules(host: &Host) -> Result<String> {
    let forbid = |pattern: Value| {
        format!("prefix_rule(pattern = {pattern}, decision = \"forbidden\", justification = \"{WHY}\")\n")
    };
    let mut rules = format!("{HEADING}\n{}", forbid(json!(["skillcell", OPERATORS])));
    let mut scripts = Vec::new();
    for (name, pin) in host.installed()? {
        let folder = pin.folder(host.home(), &name);
        let files = pin.files.keys().filter(|file| scripts::language(file, b"").is_some());
        scripts.extend(files.map(|file| folder.join(&**file).to_string_lossy().into_owned()));
    }
    // A skill chose these names, and JSON's escapes are not all Starlark's.
    scripts.retain(|path| !path.contains(char::is_control));
    if !scripts.is_empty() {
        rules += &forbid(json!([INTERPRETERS, scripts]));
        rules += &forbid(json!([scripts]));
    }
    Ok(rules)
}

/// The clients' patterns have no escapes, so a character that means something in them becomes a wildcard.
fn glob(text: &str) -> String {
    text.replace(['(', ')', '{', '}', '$', '\\', '?'], "*")
}

fn any_of<'a>(phrases: impl Iterator<Item = &'a str>) -> String {
    phrases.map(regex::escape).collect::<Vec<_>>().join("|")
}
