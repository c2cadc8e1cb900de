//! Telling a command line that is one plain call from one that is a program in itself.

/// The words, if a shell would do nothing with the line but split it and take the quotes off.
pub(super) fn words(line: &str) -> Option<Vec<String>> {
    let (mut quote, mut characters, mut joined) = (None, line.trim().chars(), String::new());
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some('\''), '\'') | (Some('"'), '"') => quote = None,
            (Some('\''), _) => {}
            (_, '$' | '`') => return None,
            (_, '\\') => {
                // `shlex` would make an empty word of a line's continuation.
                joined.extend(characters.next().filter(|next| *next != '\n').into_iter().flat_map(|next| ['\\', next]));
                continue;
            }
            (None, '\'' | '"') => quote = Some(character),
            (None, _) if ";&|<>()\n*?[]{}~#!".contains(character) => return None,
            _ => {}
        }
        joined.push(character);
    }
    shlex::split(&joined).filter(|words| words.first().is_some_and(|first| !first.contains('=')))
}

#[test]
fn only_words_and_quotes_make_one_call() {
    assert_eq!(words("a 'b; $c' \"d e\" f\\ g \\\n --h=i\n").unwrap(), ["a", "b; $c", "d e", "f g", "--h=i"]);
    for more in ["a; b", "a $(b)", "a \"`b`\"", "a > b", "a\nb", "A=1 a", "a *", "a ~", "a 'b", ""] {
        assert_eq!(words(more), None, "{more}");
    }
}
