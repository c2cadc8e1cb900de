//! Splits Python source into statements and their tokens, in one pass. Text that is not Python gives nonsense, never
//! an error.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    /// What is between the quotes, as it is written.
    Text(&'a str),
    Sign(char),
}

/// The head of a block, or one simple statement. One that follows a head on its line counts as further in.
#[derive(Debug)]
pub(super) struct Statement<'a> {
    pub indent: usize,
    pub tokens: Vec<Token<'a>>,
}

const HEADS: [&str; 11] = ["if", "elif", "else", "try", "except", "finally", "for", "while", "with", "def", "class"];

pub(super) fn statements(source: &str) -> Vec<Statement<'_>> {
    let (mut found, mut tokens) = (Vec::new(), Vec::new());
    let (mut rest, mut indent, mut brackets) = (source.trim_start_matches('\u{FEFF}'), 0, 0_usize);
    while let Some(next) = rest.chars().next() {
        let is_head = || matches!(tokens.first(), Some(Token::Name(first)) if HEADS.contains(first));
        let mut length = next.len_utf8();
        match next {
            '#' => length = rest.find('\n').unwrap_or(rest.len()),
            '\\' => length += rest[1..].len() - rest[1..].trim_start().len(),
            '\n' | ';' | ':' if brackets == 0 && (next != ':' || is_head()) => {
                if !tokens.is_empty() {
                    found.push(Statement { indent, tokens: std::mem::take(&mut tokens) });
                }
                indent = match next {
                    '\n' => rest[1..].len() - rest[1..].trim_start_matches([' ', '\t']).len(),
                    _ => indent + usize::from(next == ':'),
                };
            }
            '"' | '\'' => {
                let (text, whole) = quoted(rest);
                if matches!(tokens.last(), Some(Token::Name("f" | "r" | "b" | "rb" | "rf" | "fr"))) {
                    tokens.pop();
                }
                tokens.push(Token::Text(text));
                length = whole;
            }
            _ if is_of_name(next) => {
                length = rest.find(|letter| !is_of_name(letter)).unwrap_or(rest.len());
                tokens.push(Token::Name(&rest[..length]));
            }
            _ if next.is_whitespace() => {}
            _ => {
                brackets = (brackets + usize::from("([{".contains(next))).saturating_sub(")]}".contains(next).into());
                tokens.push(Token::Sign(next));
            }
        }
        rest = &rest[length..];
    }
    found.extend((!tokens.is_empty()).then_some(Statement { indent, tokens }));
    found
}

fn is_of_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The text of the literal at the start, and the literal's length.
fn quoted(source: &str) -> (&str, usize) {
    let is_long = source.starts_with("\"\"\"") || source.starts_with("'''");
    let (quote, inside) = source.split_at(if is_long { 3 } else { 1 });
    let mut letters = inside.char_indices();
    while let Some((at, letter)) = letters.next() {
        match letter {
            '\\' => _ = letters.next(),
            '\n' if !is_long => return (&inside[..at], quote.len() + at),
            '"' | '\'' if inside[at..].starts_with(quote) => return (&inside[..at], 2 * quote.len() + at),
            _ => {}
        }
    }
    (inside, source.len())
}
