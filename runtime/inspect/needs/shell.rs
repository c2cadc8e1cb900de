//! What shell text uses.

use super::{Need, Uses, python, shell_words};
use crate::terms::programs;

const OF_THE_SHELL: &str = "\
    alias bg bind break builtin caller case cd compgen complete continue declare dirs disown done enable eval exit \
    export fg fi for getopts hash help history jobs kill let local mapfile popd pushd read readarray readonly return \
    select set shift shopt source times trap type typeset ulimit umask unalias unset wait";

/// These start the program that follows their own flags.
const STARTERS: [&str; 6] = ["command", "env", "exec", "time", "timeout", "xargs"];

pub(super) fn read(text: &str, uses: &mut Uses) {
    for command in shell_words::commands(text) {
        let words: Vec<_> = command.words.iter().map(String::as_str).collect();
        match words.as_slice() {
            ["function", name, ..] | [name, "()"] => _ = uses.functions.insert(name.to_string()),
            _ => read_command(&words, &command.here_document, uses),
        }
    }
}

pub(super) fn read_command(words: &[&str], input: &str, uses: &mut Uses) {
    let [program, args @ ..] = from_the_program(words) else { return };
    let name = programs::name_in_system_folder(program).unwrap_or(program);
    let script = args.iter().find(|arg| !arg.starts_with('-'));
    if programs::provider(name).is_some() {
        uses.needs.insert(Need::BuiltIn(name.into()));
    }
    match name {
        "bash" | "sh" | "source" | "." => uses.scripts.extend(script.map(|path| path.to_string())),
        "python" | "python3" => read_python(args, input, uses),
        "uv" => read_uv(args, uses),
        _ if name.contains('/') => uses.scripts.push(name.into()),
        _ if programs::provider(name).is_some() || OF_THE_SHELL.split(' ').any(|own| own == name) => {}
        _ if is_name_of_program(name) => _ = uses.needs.insert(Need::Program(name.into())),
        _ => {}
    }
}

/// Without the assignments and the starters in front.
fn from_the_program<'a, 'w>(words: &'a [&'w str]) -> &'a [&'w str] {
    if matches!(words, ["command", "-v" | "-V", ..]) {
        return &[];
    }
    let (mut has_starter, mut previous) = (false, "");
    let is_program = |word: &&'w str| {
        let is_starter = STARTERS.contains(word);
        has_starter |= is_starter;
        let is_unset = std::mem::replace(&mut previous, word) == "-u";
        let may_be_program = word.contains('/') || word.starts_with(|first: char| first.is_lowercase() || first == '$');
        !is_starter && !word.contains('=') && (!has_starter || (may_be_program && !is_unset))
    };
    words.iter().position(is_program).map_or(&[], |start| &words[start..])
}

/// Blocks in instructions hold placeholders and sample output too.
fn is_name_of_program(word: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_+".contains(letter);
    word.len() <= 40 && word.starts_with(|first: char| first.is_ascii_lowercase()) && word.chars().all(is_plain)
}

fn read_python(args: &[&str], input: &str, uses: &mut Uses) {
    let start = args.iter().position(|arg| matches!(*arg, "-c" | "-m" | "-") || !arg.starts_with('-'));
    match &args[start.unwrap_or(args.len())..] {
        ["-m", "pip" | "venv", ..] => _ = uses.needs.insert(Need::Program("pip".into())),
        ["-m", module, ..] => uses.imports.push(python::Import::required(module)),
        ["-c", code, ..] => uses.nested(|uses| python::read(code, uses)),
        [] | ["-", ..] => uses.nested(|uses| python::read(input, uses)),
        [script, ..] => uses.scripts.push(script.to_string()),
    }
}

fn read_uv(args: &[&str], uses: &mut Uses) {
    let script = args.iter().find(|arg| arg.ends_with(".py"));
    match (args, script) {
        (["run", ..], Some(script)) => uses.scripts.push(script.to_string()),
        (["run", ..], None) if args.contains(&"python") || args.contains(&"python3") => {}
        ([part, ..], _) if is_name_of_program(part) => _ = uses.needs.insert(Need::Program(format!("uv {part}"))),
        _ => {}
    }
}
