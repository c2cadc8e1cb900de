//! The right side of `=~`, which is a POSIX extended expression, as the `regex` crate spells it.

use std::{iter::Peekable, str::Chars};

pub(crate) fn from_posix(pattern: &str) -> String {
    let (mut spelled, mut rest) = (String::new(), pattern.chars().peekable());
    while let Some(next) = rest.next() {
        match next {
            '\\' => spelled += &escaped(rest.next()),
            '[' => spelled += &bracketed(&mut rest),
            // POSIX has no lazy repetition: this makes the repetition optional.
            '*' | '+' if rest.next_if_eq(&'?').is_some() => spelled.push('*'),
            '?' if rest.next_if_eq(&'?').is_some() => spelled.push('?'),
            // It is an error in both, where `(?` would be a flag.
            '(' if rest.peek() == Some(&'?') => spelled += "(*",
            other => spelled.push(other),
        }
    }
    spelled
}

fn escaped(letter: Option<char>) -> String {
    match letter {
        None => "\\".into(),
        Some('1'..='9') => system::differs("a pattern of `=~` has a back-reference"),
        Some(letter) if "wWsSbB<>".contains(letter) => format!("\\{letter}"),
        Some(letter) => regex::escape(&letter.to_string()),
    }
}

/// Up to its `]`. Only a range and a class such as `[:alpha:]` are special in it.
fn bracketed(rest: &mut Peekable<Chars>) -> String {
    let mut spelled = String::from("[");
    spelled.extend(rest.next_if_eq(&'^'));
    let start = spelled.len();
    while let Some(next) = rest.next() {
        let is_first = spelled.len() == start;
        match next {
            ']' if !is_first => return spelled + "]",
            '[' if rest.peek() == Some(&':') => {
                spelled.push('[');
                spelled.extend(rest.by_ref().take_while(|letter| *letter != ']').chain([']']));
            }
            '-' if !is_first && rest.peek() != Some(&']') => spelled.push('-'),
            other => spelled += &regex::escape(&other.to_string()),
        }
    }
    spelled
}
