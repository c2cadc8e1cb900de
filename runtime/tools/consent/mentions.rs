//! The paths and addresses that a call's caller named. When a program looks for one of those, it is no mere probe.

use std::path::Path;

use parking_lot::Mutex;
use serde_json::Value;

use crate::{base::disk, policy::inside, terms::Endpoint};

const MAX_WORDS: usize = 1000;
const MAX_WORD_BYTES: usize = 1024;

#[derive(Default)]
pub(crate) struct Mentions {
    paths: Mutex<Vec<String>>,
    endpoints: Mutex<Vec<Endpoint>>,
}

impl Mentions {
    pub fn add<'a>(&self, words: impl Iterator<Item = &'a str>, cwd: &Path) {
        for word in words.filter(|word| (1..MAX_WORD_BYTES).contains(&word.len())).take(MAX_WORDS) {
            // As in `--input=data.csv`.
            let value = word.split_once('=').filter(|_| word.starts_with('-')).map_or(word, |(_, value)| value);
            match value.split_once("://") {
                Some((scheme, rest)) => {
                    let authority = rest.split(['/', '?']).next().unwrap_or_default();
                    self.endpoints.lock().extend(Endpoint::parse(&format!("{scheme}://{authority}")));
                }
                None => self.paths.lock().extend(disk::tidy(&cwd.join(value)).to_str().map(String::from)),
            }
        }
    }

    /// The texts of a tool's input, and those in its lists.
    pub fn add_input(&self, input: &Value, cwd: &Path) {
        let fields = input.as_object().into_iter().flat_map(|fields| fields.values());
        let values = fields.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        self.add(values.filter_map(Value::as_str), cwd);
    }

    /// A path that is not there yet stands for its folder, which a program checks before it writes.
    pub fn has(&self, path: &str) -> bool {
        let is_new_in_it = |named: &Path| named.parent() == Some(Path::new(path)) && !named.exists();
        self.paths.lock().iter().any(|named| named == path || (named.starts_with(path) && is_new_in_it(named.as_ref())))
    }

    /// The last one, since an output usually comes after the inputs.
    pub fn below(&self, folder: &str) -> Option<String> {
        self.paths.lock().iter().rfind(|named| inside(folder, named).is_some()).cloned()
    }

    pub fn endpoints(&self) -> Vec<Endpoint> {
        self.endpoints.lock().clone()
    }
}
