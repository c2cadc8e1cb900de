//! Whether plain words point at a tool surely enough to run it. The `ranking` benchmark measures how often that is right.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::{ToolDefinition, search::words, terms::bare_name, tools::template};

/// A task with words that the tool does not account for must share this many with it,
const SHARED_WORDS: usize = 5;
/// and the tool's score must be this many times that of any other.
const LEAD: f32 = 2.0;
/// A longer value that is not in quotes may be the rest of the sentence, taken for want of a better guess.
const WORDS_OF_A_VALUE: usize = 2;

/// How far a tool accounts for the words of a task.
pub(super) struct Overlap {
    shared: usize,
    /// Every word is a verb, a value or the tool's own, and there are enough of its own to tell it by.
    is_whole: bool,
}

impl Overlap {
    /// `verbs` say nothing of which tool is meant.
    pub fn of(task: &str, name: &str, tool: &ToolDefinition, params: &Map<String, Value>, verbs: &str) -> Self {
        let schema = Value::from(tool.input_schema.get("properties").cloned()).to_string();
        let (asked, own, verbs) = (terms(task), terms(&format!("{name} {} {schema}", tool.description)), terms(verbs));
        let is_plainly_a_value = |value: &String| {
            value.split_whitespace().count() <= WORDS_OF_A_VALUE
                || ['"', '\'', '`'].iter().any(|quote| task.contains(&format!("{quote}{value}{quote}")))
        };
        let values: Vec<_> = params.values().cloned().map(template::as_text).filter(is_plainly_a_value).collect();
        let telling = &(&asked - &verbs) - &terms(&values.join(" "));
        let nouns_of_name = &terms(bare_name(name)) - &verbs;
        let is_told = (&telling & &own).len() > 1 || (!nouns_of_name.is_empty() && nouns_of_name.is_subset(&telling));
        Self { shared: (&asked & &own).len(), is_whole: is_told && telling.is_subset(&own) }
    }

    /// `lead` gives the tool's score over that of the best other tool.
    pub fn is_sure(&self, lead: impl FnOnce() -> f32) -> bool {
        self.is_whole || (self.shared >= SHARED_WORDS && lead() >= LEAD)
    }
}

fn terms(text: &str) -> HashSet<String> {
    words::terms(text).into_iter().collect()
}
