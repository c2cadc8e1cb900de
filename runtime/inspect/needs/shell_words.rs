//! Splits shell text into its simple commands, in one pass and without recursion. Text that is not shell gives
//! nonsense, never an error.

use std::{iter::Peekable, mem, str::Chars};

/// What stands in a word for a substitution, whose value is not known.
const UNKNOWN: char = '$';

#[derive(Debug, Default, PartialEq)]
pub(super) struct Command {
    /// Without their quotes, and without redirections. A function's definition is its name and `()`.
    pub words: Vec<String>,
    pub here_document: String,
}

pub(super) fn commands(text: &str) -> Vec<Command> {
    let mut reader = Reader {
        rest: text.chars().peekable(),
        level: Level::default(),
        outer: Vec::new(),
        awaited_documents: Vec::new(),
        found: Vec::new(),
    };
    while let Some(next) = reader.rest.next() {
        if reader.level.is_quoted { reader.read_quoted(next) } else { reader.read_bare(next) }
    }
    reader.end_command();
    reader.found
}

/// The top of the text, or the inside of a substitution or of brackets.
#[derive(Default)]
struct Level {
    words: Vec<String>,
    word: Option<String>,
    is_quoted: bool,
    ends_at_backquote: bool,
    /// The inside of `name=( )` or `[[ ]]`, or a pattern of `case`.
    place: Place,
    open_cases: usize,
    next_word: Role,
    document_ends: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Commands,
    List,
    Test,
    Pattern,
}

#[derive(Default)]
enum Role {
    #[default]
    Word,
    RedirectedFile,
    DocumentEnd,
}

struct Reader<'a> {
    rest: Peekable<Chars<'a>>,
    level: Level,
    outer: Vec<Level>,
    /// The line that ends each, and its command's place in `found`.
    awaited_documents: Vec<(String, usize)>,
    found: Vec<Command>,
}

impl Reader<'_> {
    fn read_quoted(&mut self, next: char) {
        match next {
            '"' => self.level.is_quoted = false,
            '\\' => self.read_escaped(),
            '$' => self.read_expansion(),
            '`' => self.read_backquote(),
            _ => self.word().push(next),
        }
    }

    fn read_bare(&mut self, next: char) {
        match next {
            '\\' => self.read_escaped(),
            '$' => self.read_expansion(),
            '`' => self.read_backquote(),
            '"' => {
                self.word();
                self.level.is_quoted = true;
            }
            '\'' => {
                let quoted: String = self.rest.by_ref().take_while(|next| *next != '\'').collect();
                self.word().push_str(&quoted);
            }
            '#' if self.level.word.is_none() => while self.rest.next_if(|next| *next != '\n').is_some() {},
            ' ' | '\t' | '\r' => self.end_word(),
            '\n' => {
                self.end_command();
                self.read_documents();
            }
            ';' | '&' | '|' | '(' | ')' | '<' | '>' => self.read_operator(next),
            _ => self.word().push(next),
        }
    }

    fn read_operator(&mut self, operator: char) {
        let opens_list = operator == '(' && self.level.word.as_ref().is_some_and(|word| word.ends_with('='));
        if matches!(operator, '<' | '>') {
            self.level.word.take_if(|word| word.parse::<u8>().is_ok());
        }
        self.end_word();
        match (self.level.place, operator) {
            (Place::Pattern, ')') => self.level.place = Place::Commands,
            (Place::Pattern | Place::Test, _) => {}
            (_, '(') if opens_list => self.enter(Level { place: Place::List, ..Level::default() }),
            (_, '(') if self.skip('(') => self.skip_to_close('(', ')', 2),
            (_, '(') if self.skip(')') => {
                self.level.words.push("()".into());
                self.end_command();
            }
            (_, '(') => self.enter(Level::default()),
            (_, ')') => self.leave(),
            (_, '<' | '>') => self.read_redirection(operator),
            (_, '&') if self.skip('>') => self.read_redirection('>'),
            _ => {
                self.end_command();
                if operator == ';' && self.level.open_cases > 0 && (self.skip(';') || self.skip('&')) {
                    self.level.place = Place::Pattern;
                }
            }
        }
    }

    fn read_redirection(&mut self, operator: char) {
        if self.skip('(') {
            return self.enter(Level::default());
        }
        let is_document = operator == '<' && self.skip('<') && !self.skip('<');
        while self.rest.next_if(|next| matches!(next, '>' | '&' | '|')).is_some() {}
        self.level.next_word = if is_document { Role::DocumentEnd } else { Role::RedirectedFile };
        if is_document {
            self.skip('-');
        }
    }

    fn read_escaped(&mut self) {
        self.skip('\r');
        if let Some(escaped) = self.rest.next().filter(|escaped| *escaped != '\n') {
            self.word().push(escaped);
        }
    }

    fn read_expansion(&mut self) {
        self.word().push(UNKNOWN);
        if self.skip('{') {
            self.skip_to_close('{', '}', 1);
        } else if self.skip('(') {
            if self.skip('(') { self.skip_to_close('(', ')', 2) } else { self.enter(Level::default()) }
        } else if !self.level.is_quoted && self.skip('\'') {
            while let Some(next) = self.rest.next().filter(|next| *next != '\'') {
                if next == '\\' {
                    self.rest.next();
                }
            }
        }
    }

    fn read_backquote(&mut self) {
        if self.level.ends_at_backquote {
            return self.leave();
        }
        self.word().push(UNKNOWN);
        self.enter(Level { ends_at_backquote: true, ..Level::default() });
    }

    fn read_documents(&mut self) {
        for (end, command) in mem::take(&mut self.awaited_documents) {
            while self.rest.peek().is_some() {
                let line: String = self.rest.by_ref().take_while(|next| *next != '\n').collect();
                if line.trim() == end {
                    break;
                }
                self.found[command].here_document.extend([&line, "\n"]);
            }
        }
    }

    fn end_word(&mut self) {
        let level = &mut self.level;
        let Some(word) = level.word.take() else { return };
        let starts_command = level.words.is_empty();
        match (mem::take(&mut level.next_word), level.place, word.as_str()) {
            (Role::DocumentEnd, ..) => level.document_ends.push(word),
            (Role::RedirectedFile, ..) => {}
            (_, Place::Test, "]]") => level.place = Place::Commands,
            (_, Place::Pattern | Place::Commands, "esac") if starts_command => {
                level.open_cases = level.open_cases.saturating_sub(1);
                level.place = Place::Commands;
            }
            (_, Place::List | Place::Test | Place::Pattern, _) => {}
            (_, _, "if" | "then" | "elif" | "else" | "while" | "until" | "do" | "!" | "{") if starts_command => {}
            (_, _, "[[") if starts_command => level.place = Place::Test,
            (_, _, "{") if level.words[0] == "function" => self.end_command(),
            (_, _, "in") if level.words.first().is_some_and(|first| first == "case") => {
                level.words.clear();
                level.open_cases += 1;
                level.place = Place::Pattern;
            }
            _ => level.words.push(word),
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        let level = &mut self.level;
        level.next_word = Role::Word;
        if !level.words.is_empty() || !level.document_ends.is_empty() {
            self.awaited_documents.extend(level.document_ends.drain(..).map(|end| (end, self.found.len())));
            self.found.push(Command { words: mem::take(&mut level.words), here_document: String::new() });
        }
    }

    fn enter(&mut self, inner: Level) {
        self.outer.push(mem::replace(&mut self.level, inner));
    }

    fn leave(&mut self) {
        self.end_command();
        if let Some(outer) = self.outer.pop() {
            self.level = outer;
        }
    }

    fn word(&mut self) -> &mut String {
        self.level.word.get_or_insert_default()
    }

    fn skip(&mut self, wanted: char) -> bool {
        self.rest.next_if_eq(&wanted).is_some()
    }

    fn skip_to_close(&mut self, open: char, close: char, mut depth: usize) {
        while depth > 0
            && let Some(next) = self.rest.next()
        {
            depth = depth + usize::from(next == open) - usize::from(next == close);
        }
    }
}

#[test]
fn only_what_would_run_is_a_command() {
    let first_words = |text: &str| {
        let found = commands(text);
        found.iter().filter_map(|command| command.words.first().cloned()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(first_words("a 'x; y' \"z | $(b)\" # c\nd \\\n e && `f` 2>&1 >g"), "b a d f $");
    assert_eq!(first_words("if ! a; then b <(c); fi; while [[ x || y ]]; do d; done"), "a c b fi d done");
    assert_eq!(first_words("case $1 in\n x|y) a;;\n (z) b\n esac; c"), "a b c");
    assert_eq!(first_words("l=(x\n y); ((i < j)); echo ${v:-x; y} $((x * y))"), "l= echo");
    assert_eq!(first_words("a <<-'END' | b\nx y\n\tEND\nc <<< z"), "a b c");
    assert_eq!(first_words("f() { a; }; function g { b; }"), "f a } function b }");
    assert_eq!(commands("a <<E\nx\nE")[0].here_document, "x\n");
}
