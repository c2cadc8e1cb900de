//! The code in a skill's Markdown.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Uses, python, shell};
use crate::{Snapshot, inspect::scripts::Language};

pub(super) fn read(markdown: &str, uses: &mut Uses) {
    for (language, code) in blocks(markdown) {
        match language {
            Language::Python => python::read(&code, uses),
            _ => shell::read(&typed_lines(&code), uses),
        }
    }
}

pub(crate) fn has_code(markdown: &str) -> bool {
    blocks(markdown).next().is_some()
}

/// Whether its instructions show code for a model to adapt and run, rather than only calls of its own scripts.
pub(crate) fn asks_for_code(skill: &Snapshot) -> bool {
    static PYTHON: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?im-u)^[ \t>]*(```|~~~) *py(thon)?3?\b|\bpython3? +(-c\b|-? *<<)";
        Regex::new(pattern).expect("a fixed pattern")
    });
    let has_python =
        skill.files().any(|(path, file)| path.to_lowercase().ends_with(".md") && PYTHON.is_match(file.bytes()));
    has_python || blocks(skill.body()).any(|(_, code)| !only_calls_scripts(&typed_lines(&code)))
}

fn only_calls_scripts(code: &str) -> bool {
    let is_script = |word: &String| word.ends_with(".py") || word.ends_with(".sh");
    !code.contains(" | ") && super::shell_words::commands(code).iter().all(|it| it.words.iter().take(3).any(is_script))
}

/// The fenced blocks of shell and of Python, without the indent of their fences.
fn blocks(markdown: &str) -> impl Iterator<Item = (Language, String)> {
    let mut lines = markdown.lines();
    std::iter::from_fn(move || {
        loop {
            let line = lines.find(|line| ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence)))?;
            let (indent, opening) = line.split_at(line.len() - line.trim_start().len());
            let (fence, label) = opening.split_at(opening.len() - opening.trim_start_matches(['`', '~']).len());
            let inside = lines.by_ref().take_while(|line| !line.trim_start().starts_with(fence));
            let code = inside.flat_map(|line| [line.strip_prefix(indent).unwrap_or(line), "\n"]).collect();
            match label.split_whitespace().next().unwrap_or_default().to_lowercase().as_str() {
                "bash" | "sh" | "shell" | "zsh" | "console" => return Some((Language::Shell, code)),
                "py" | "python" | "python3" => return Some((Language::Python, code)),
                _ => {}
            }
        }
    })
}

/// In a block with prompts, the other lines are output.
fn typed_lines(code: &str) -> String {
    let typed: Vec<_> = code.lines().filter_map(|line| line.strip_prefix("$ ")).collect();
    if typed.is_empty() { without_placeholders(code) } else { without_placeholders(&typed.join("\n")) }
}

/// `<some words>` is no redirection. A pattern for this would take longer to compile than all the rest of an activation.
fn without_placeholders(code: &str) -> String {
    let mut pieces = code.split('<');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('>').filter(|(words, _)| is_placeholder(words)) {
            Some((_, rest)) => plain.extend(["PLACEHOLDER", rest]),
            None => plain.extend(["<", piece]),
        }
    }
    plain
}

fn is_placeholder(words: &str) -> bool {
    let is_of_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    (2..=82).contains(&words.chars().count())
        && words.starts_with(|first: char| first.is_ascii_alphabetic())
        && words.ends_with(is_of_word)
        && words.chars().all(|letter| is_of_word(letter) || " /.,'-".contains(letter))
}

#[test]
fn a_placeholder_is_told_from_redirections() {
    assert_eq!(without_placeholders("a <the file> <<E <b >c <x> <"), "a PLACEHOLDER <<E <b >c <x> <");
}
