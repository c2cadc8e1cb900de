//! Filling a body's placeholders as Claude Code does, but for `$1`, which in real skills is shell or a price.

/// The placeholders of one body add at most this many bytes.
const MAX_FILLED: usize = 4 << 20;

pub(super) struct Placeholders<'a> {
    arguments: &'a str,
    words: Vec<String>,
    names: &'a [String],
    project: &'a str,
}

impl<'a> Placeholders<'a> {
    /// `names` stand for the words of `arguments`, in their order.
    pub fn new(arguments: &'a str, names: &'a [String], project: &'a str) -> Self {
        Self { arguments, words: words(arguments), names, project }
    }

    /// In one pass, so that what is put in is not read again.
    pub fn fill(&self, body: &str) -> String {
        let (mut out, mut done) = (String::with_capacity(body.len()), 0);
        for at in memchr::memchr2_iter(b'$', b'{', body.as_bytes()) {
            if at < done {
                continue;
            }
            let argument = self.argument(&body[at..]);
            let Some((length, value)) = argument.or_else(|| self.folder(&body[at..])) else { continue };
            let before = &body[done..at];
            if argument.is_some() && before.ends_with('\\') && !before.ends_with(r"\\") {
                out.extend([&before[..before.len() - 1], &body[at..at + length]]);
            } else if out.len() > body.len() + MAX_FILLED && value.len() > length {
                out.extend([
                    before,
                    if argument.is_some() { "(the arguments, below)" } else { &body[at..at + length] },
                ]);
            } else {
                out.extend([before, value]);
            }
            done = at + length;
        }
        out + &body[done..]
    }

    /// The length and the value of the placeholder that the text starts with.
    fn argument<'t>(&'t self, text: &'t str) -> Option<(usize, &'t str)> {
        if let Some(rest) = text.strip_prefix("$ARGUMENTS") {
            let Some(digits) = index(rest) else { return Some(("$ARGUMENTS".len(), self.arguments)) };
            let length = "$ARGUMENTS[]".len() + digits.len();
            let word = digits.parse().ok().and_then(|index: usize| self.words.get(index));
            return Some((length, word.map_or(&text[..length], String::as_str)));
        }
        let rest = text.strip_prefix('$')?;
        let goes_on = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '[';
        let is_here = |name: &str| rest.strip_prefix(name).is_some_and(|after| !after.starts_with(goes_on));
        let found = self.names.iter().enumerate().filter(|(_, name)| is_here(name));
        let (position, name) = found.max_by_key(|(_, name)| name.len())?;
        Some((1 + name.len(), self.words.get(position).map_or("", String::as_str)))
    }

    fn folder(&self, text: &str) -> Option<(usize, &str)> {
        let folders =
            [("{baseDir}", "/skill"), ("${CLAUDE_SKILL_DIR}", "/skill"), ("${CLAUDE_PROJECT_DIR}", self.project)];
        folders.into_iter().find(|(name, _)| text.starts_with(name)).map(|(name, folder)| (name.len(), folder))
    }
}

/// The digits of a leading `[12]`.
fn index(text: &str) -> Option<&str> {
    let inside = text.strip_prefix('[')?;
    let (digits, rest) = inside.split_at(inside.find(|c: char| !c.is_ascii_digit())?);
    (!digits.is_empty() && rest.starts_with(']')).then_some(digits)
}

/// Words as people type them. Unlike in a shell, an apostrophe with no partner and `C:\dir` stay as they are.
fn words(mut rest: &str) -> Vec<String> {
    let (mut words, mut word) = (Vec::new(), None::<String>);
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match c {
            _ if c.is_whitespace() => words.extend(word.take()),
            '"' | '\'' if let Some((quoted, after)) = rest.split_once(c) => {
                word.get_or_insert_default().push_str(quoted);
                rest = after;
            }
            '\\' if rest.starts_with([' ', '$']) => {
                word.get_or_insert_default().push_str(&rest[..1]);
                rest = &rest[1..];
            }
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each of these is what Claude Code 2.1.358 gives.
    #[test]
    fn it_fills_what_claude_code_fills() {
        let names = ["file".to_owned(), "format".to_owned(), "missing".to_owned()];
        let placeholders = Placeholders::new(r#""a b.txt" $file"#, &names, "/project");
        let cases = [
            ("$ARGUMENTS", r#""a b.txt" $file"#),
            ("$ARGUMENTS[0], $ARGUMENTS[1], $ARGUMENTS[2]", "a b.txt, $file, $ARGUMENTS[2]"),
            ("$ARGUMENTS[x]", r#""a b.txt" $file[x]"#),
            ("$file.$format.$missing.", "a b.txt.$file.."),
            ("$files $file[0] ${file} $other", "$files $file[0] ${file} $other"),
            (r"\$file \\$file \$other \$ARGUMENTS", r"$file \\a b.txt \$other $ARGUMENTS"),
            (
                "${CLAUDE_PROJECT_DIR}/a ${CLAUDE_SKILL_DIR} $CLAUDE_PROJECT_DIR",
                "/project/a /skill $CLAUDE_PROJECT_DIR",
            ),
        ];
        for (body, filled) in cases {
            assert_eq!(placeholders.fill(body), filled);
        }
    }

    #[test]
    fn words_are_split_as_people_type_them() {
        assert_eq!(words(r#"a"b c"d '' e\ f C:\x it's"#), ["ab cd", "", "e f", r"C:\x", "it's"]);
    }
}
