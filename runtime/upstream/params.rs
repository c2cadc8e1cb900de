//! A tool's parameters from a task's words. Every value is a piece of the task: none is made up.

use serde_json::{Map, Value};

use crate::{Cause, Error, Result, search::words, terms::required};

/// The JSON object in the task, and the task without it.
pub(super) fn split_json(task: &str) -> Result<(Option<Map<String, Value>>, String)> {
    let (before, rest) = task.split_at(task.find('{').unwrap_or(task.len()));
    let mut values = serde_json::Deserializer::from_str(rest).into_iter();
    match values.next() {
        Some(Ok(object)) => Ok((Some(object), format!("{before} {}", &rest[values.byte_offset()..]))),
        Some(Err(error)) if rest.contains("\":") => {
            Err(Error::invalid(Cause::Input, format!("the task's JSON is not valid: {error}")))
        }
        _ => Ok((None, task.into())),
    }
}

struct Token {
    text: String,
    quoted: bool,
    used: bool,
}

struct Filler<'a> {
    schema: &'a Map<String, Value>,
    tokens: Vec<Token>,
    filled: Map<String, Value>,
}

/// The parameters that the words give, and how many things that look like values were left over.
pub(super) fn from_words(task: &str, schema: &Map<String, Value>) -> (Map<String, Value>, usize) {
    let mut filler = Filler { schema, tokens: tokens(task), filled: Map::new() };
    filler.assignments();
    filler.repository();
    filler.by_shape(|token| token.text.contains("://"), |name, _| has_word(name, &["url", "uri", "link"]));
    filler.by_shape(is_path, |name, field| {
        is(field, "string")
            && has_word(name, &["path", "file", "filename", "directory", "dir", "folder", "source", "destination"])
    });
    filler.after_name(|field| is(field, "integer") || is(field, "number"));
    filler.by_shape(
        |token| !token.quoted && number(&token.text).is_some(),
        |_, field| is(field, "integer") || is(field, "number"),
    );
    filler.choices();
    filler.by_shape(|token| token.quoted, |_, field| is(field, "string"));
    filler.after_name(|field| is(field, "string"));
    filler.phrase();
    let left = filler.tokens.iter().filter(|token| {
        !token.used && (token.quoted || is_path(token) || token.text.contains('=') || number(&token.text).is_some())
    });
    let left = left.count();
    (filler.filled, left)
}

impl<'a> Filler<'a> {
    fn open(&self) -> Vec<(&'a String, &'a Value)> {
        let fields = self.schema.get("properties").and_then(Value::as_object).into_iter().flatten();
        fields.filter(|(name, _)| !self.filled.contains_key(*name)).collect()
    }

    fn is_required(&self, name: &str) -> bool {
        required(self.schema).any(|own| own == name)
    }

    fn take(&mut self, index: usize, name: &str, field: &Value, text: &str) {
        let value = match text {
            _ if is(field, "integer") || is(field, "number") => number(text),
            _ if is(field, "boolean") => text.parse::<bool>().ok().map(Value::from),
            _ if is(field, "array") || is(field, "object") => None,
            text => Some(text.into()),
        };
        if let Some(value) = value {
            self.filled.insert(name.into(), value);
            self.tokens[index].used = true;
        }
    }

    fn unused(&self, test: impl Fn(&Token) -> bool) -> Vec<(usize, String)> {
        self.tokens
            .iter()
            .enumerate()
            .filter(|(_, token)| !token.used && test(token))
            .map(|(index, token)| (index, token.text.clone()))
            .collect()
    }

    /// `name=value`.
    fn assignments(&mut self) {
        for (index, text) in self.unused(|token| !token.quoted) {
            let Some((key, value)) = text.split_once('=') else { continue };
            if let Some((name, field)) = self.open().into_iter().find(|(name, _)| name.eq_ignore_ascii_case(key)) {
                self.take(index, name, field, value.trim_matches(['"', '\'']));
            }
        }
    }

    /// `owner/repo`, perhaps with `#41` after it.
    fn repository(&mut self) {
        let is_slug = |token: &Token| {
            token.text.split('/').count() == 2
                && token.text.split('/').all(|part| part.starts_with(char::is_alphanumeric))
        };
        let named = |names: &[&str]| self.open().into_iter().find(|(name, _)| names.contains(&&***name));
        let (owner, repo) = (named(&["owner", "org"]), named(&["repo", "repository"]));
        let mut slugs = self.unused(is_slug);
        if slugs.len() > 1 {
            slugs.retain(|(_, text)| !text.contains('.'));
        }
        let ([(index, text)], Some((repo, field))) = (&slugs[..], repo) else { return };
        let (slug, issue) = text.split_once('#').unwrap_or((text, ""));
        self.tokens.extend((!issue.is_empty()).then(|| Token { text: issue.into(), quoted: false, used: false }));
        match owner.zip(slug.split_once('/')) {
            Some(((owner, _), (first, second))) => [(owner, first), (repo, second)]
                .into_iter()
                .for_each(|(name, text)| self.take(*index, name, field, text)),
            None => self.take(*index, repo, field, slug),
        }
    }

    /// Values of one shape go to the required fields of that shape, in order, if there are as many of each.
    fn by_shape(&mut self, looks: impl Fn(&Token) -> bool, takes: impl Fn(&str, &Value) -> bool) {
        let (values, fitting) = (
            self.unused(looks),
            self.open().into_iter().filter(|(name, field)| takes(name, field)).collect::<Vec<_>>(),
        );
        let needed: Vec<_> = fitting.iter().copied().filter(|(name, _)| self.is_required(name)).collect();
        // A lone optional number could be a page, a limit or anything.
        let fields =
            if needed.is_empty() && fitting.iter().all(|(_, field)| is(field, "string")) { fitting } else { needed };
        if values.len() == fields.len() {
            values
                .into_iter()
                .zip(fields)
                .for_each(|((index, text), (name, field))| self.take(index, name, field, &text));
        }
    }

    /// `table users`, `page 2`.
    fn after_name(&mut self, takes: impl Fn(&Value) -> bool) {
        for (name, field) in self.open().into_iter().filter(|(name, field)| takes(field) && !is_query(name)) {
            let mut parts = words::list(name);
            parts.retain(|part| !["name", "id", "number"].contains(&&**part));
            let names_it = |pair: &[Token]| {
                parts == [pair[0].text.to_lowercase()]
                    && !pair[1].used
                    && words::term(&pair[1].text.to_lowercase()).is_some()
            };
            if let Some(at) =
                self.tokens.windows(2).position(names_it).filter(|_| self.is_required(name) || !is(field, "string"))
            {
                self.take(at + 1, name, field, &self.tokens[at + 1].text.clone());
            }
        }
    }

    /// A word that is one of a field's choices.
    fn choices(&mut self) {
        for (name, field) in self.open() {
            let choices =
                || field.get("enum").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
            let choice = |text: &str| {
                choices()
                    .find(|choice| choice.eq_ignore_ascii_case(text) && words::term(&text.to_lowercase()).is_some())
            };
            // The first word says what to do: `merge it` chooses no merge method.
            let mut chosen = self.unused(|token| choice(&token.text).is_some());
            chosen.retain(|(index, _)| *index > 0);
            if let [(index, text)] = &chosen[..] {
                self.take(*index, name, field, choice(text).unwrap_or(text));
            }
        }
    }

    /// What follows `for` or `about`, as a query.
    fn phrase(&mut self) {
        let queries: Vec<_> =
            self.open().into_iter().filter(|(name, _)| self.is_required(name) && is_query(name)).collect();
        let start = ["about", "matching", "mentioning", "for"]
            .iter()
            .find_map(|word| self.tokens.iter().position(|token| token.text == *word));
        if let ([(name, field)], Some(start)) = (&queries[..], start) {
            let mut rest: Vec<_> = self.tokens[start + 1..]
                .iter()
                .take_while(|token| !token.used && !token.text.starts_with(['/', '~']))
                .map(|token| token.text.clone())
                .collect();
            while rest.pop_if(|word| words::term(word).is_none() || word == "under").is_some() {}
            (0..rest.len()).for_each(|offset| self.take(start + 1 + offset, name, field, &rest.join(" ")));
        }
    }
}

fn tokens(task: &str) -> Vec<Token> {
    static TOKEN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r#""([^"]*)"|'([^']*)'|`([^`]*)`|“([^”]*)”|[^\s=]+=(?:"[^"]*"|'[^']*')|\S+"#)
            .expect("a fixed pattern")
    });
    let token = |found: regex::Captures<'_>| {
        let quoted = found.iter().skip(1).flatten().next();
        let plain = || {
            Some(found[0].trim_start_matches('(').trim_end_matches([',', '.', ';', ':', '?', '!', ')']))
                .filter(|text| !text.is_empty())
                .unwrap_or(&found[0])
        };
        Token {
            text: quoted.map_or_else(plain, |inside| inside.as_str()).into(),
            quoted: quoted.is_some(),
            used: false,
        }
    };
    TOKEN.captures_iter(task).take(500).map(token).collect()
}

fn is(field: &Value, kind: &str) -> bool {
    field["type"] == kind || field["type"].as_array().is_some_and(|kinds| kinds.iter().any(|own| own == kind))
}

fn is_query(name: &str) -> bool {
    has_word(name, &["query", "q", "pattern", "keyword", "keywords"])
}

fn is_path(token: &Token) -> bool {
    let extension = token
        .text
        .rsplit_once('.')
        .is_some_and(|(_, end)| (1..=5).contains(&end.len()) && end.starts_with(char::is_alphabetic));
    !token.text.contains("://") && (token.text.contains('/') || token.text == "." || extension)
}

fn has_word(name: &str, wanted: &[&str]) -> bool {
    words::list(name).iter().any(|word| wanted.contains(&&**word))
}

fn number(text: &str) -> Option<Value> {
    serde_json::from_str::<serde_json::Number>(text.strip_prefix('#').unwrap_or(text)).ok().map(Value::from)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// For a tool whose fields are all required.
    fn filled(task: &str, fields: &[(&str, &str)]) -> (Value, usize) {
        let properties: Map<_, _> = fields.iter().map(|(name, kind)| ((*name).into(), json!({"type": kind}))).collect();
        let schema = json!({"required": properties.keys().collect::<Vec<_>>(), "properties": properties});
        let (params, left_over) = from_words(task, schema.as_object().unwrap());
        (params.into(), left_over)
    }

    #[test]
    fn a_slug_with_a_number_fills_three_fields() {
        let fields = [("owner", "string"), ("repo", "string"), ("issue_number", "integer")];
        let expected = json!({"owner": "rust-lang", "repo": "cargo", "issue_number": 41});
        assert_eq!(filled("show rust-lang/cargo#41", &fields), (expected, 0));
    }

    #[test]
    fn paths_go_to_path_fields_in_order() {
        let fields = [("source", "string"), ("destination", "string")];
        assert_eq!(
            filled("move a.txt to old/a.txt", &fields),
            (json!({"source": "a.txt", "destination": "old/a.txt"}), 0)
        );
    }

    #[test]
    fn two_paths_for_one_field_are_left_over_and_not_guessed() {
        assert_eq!(filled("delete a.txt b.txt", &[("path", "string")]), (json!({}), 2));
    }

    #[test]
    fn json_is_split_from_the_words_and_broken_json_is_an_error() {
        let (object, words) = split_json(r#"read {"path": "a"} now"#).unwrap();
        assert_eq!((json!(object), words.split_whitespace().collect()), (json!({"path": "a"}), vec!["read", "now"]));
        assert_eq!(split_json(r#"read {"path": a}"#).unwrap_err().cause, Cause::Input);
        assert_eq!(split_json("find {braces}").unwrap(), (None, "find {braces}".into()));
    }
}
