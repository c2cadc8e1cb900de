//! Changing the items of a list in a YAML file, leaving the rest of its text as it was.

use std::{ops::Range, path::Path};

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Cause, Error, Result,
    base::{
        disk, text,
        yaml::{self, Node},
    },
};

/// A file's text, and the key at its top that has the list.
pub(crate) struct ListFile {
    lines: Vec<String>,
    key: String,
    cause: Cause,
}

/// The lines of a block list.
struct Items {
    indent: usize,
    ranges: Vec<Range<usize>>,
    end: usize,
}

impl ListFile {
    /// `change` edits both the text and its meaning. The file is written only if the two still agree.
    pub fn edit<Meaning: DeserializeOwned + Default + Clone + PartialEq, T>(
        file: &Path,
        (key, cause, max_bytes): (&str, Cause, usize),
        write: fn(&Path, &[u8]) -> Result<()>,
        change: impl FnOnce(&mut Self, &mut Meaning) -> Result<T>,
    ) -> Result<T> {
        let _lock = disk::lock_dir(file.parent().unwrap_or(file))?;
        let bytes = disk::read_optional(file)?.unwrap_or_default();
        let mut meaning: Meaning = yaml::read(&bytes, max_bytes).map_err(|error| error.at(file.display()))?;
        let (before, lines) = (meaning.clone(), text::decode(&bytes)?.lines().map(String::from).collect());
        let mut list = Self { lines, key: format!("{key}:"), cause };
        let result = change(&mut list, &mut meaning)?;
        let text = list.lines.join("\n") + "\n";
        let text = text::with_line_ends_of(&bytes, &text);
        if yaml::read::<Meaning>(text.as_bytes(), max_bytes).ok().as_ref() != Some(&meaning) {
            return Err(Error::invalid(cause, "its list is not laid out in a way that can be edited safely")
                .at(file.display())
                .hint(format!(
                    "write `{key}:` unindented on a line of its own, with each item below it starting with `- `"
                )));
        }
        if meaning != before {
            write(file, text.as_bytes())?;
        }
        Ok(result)
    }

    pub fn append(&mut self, item: &impl Serialize) -> Result<()> {
        let Items { indent, end, .. } = self.items().unwrap_or_else(|| {
            self.lines.push(self.key.clone());
            Items { indent: 2, ranges: Vec::new(), end: self.lines.len() }
        });
        let written = self.lines_of(item, indent)?;
        self.lines.splice(end..end, written);
        Ok(())
    }

    /// The old item's comments stay.
    pub fn replace(&mut self, index: usize, item: Option<&impl Serialize>) -> Result<()> {
        let Some(Items { indent, ranges, .. }) = self.items().filter(|items| index < items.ranges.len()) else {
            return Ok(());
        };
        let mut written = comments(&self.lines[ranges[index].clone()], indent);
        if let Some(item) = item {
            written.extend(self.lines_of(item, indent)?);
        }
        self.lines.splice(ranges[index].clone(), written);
        Ok(())
    }

    fn lines_of(&self, item: &impl Serialize, indent: usize) -> Result<Vec<String>> {
        let yaml = serde_yaml::to_string(&[item]).map_err(|error| Error::invalid(self.cause, error.to_string()))?;
        Ok(yaml.lines().map(|line| format!("{}{line}", " ".repeat(indent))).collect())
    }

    fn items(&mut self) -> Option<Items> {
        let Self { lines, key, .. } = self;
        let start = lines.iter().position(|line| line.starts_with(&*key))?;
        if let Some(comment) = lines[start][key.len()..].trim_start().strip_prefix("[]") {
            lines[start] = format!("{key}{comment}");
        }
        let mut items = Items { indent: 2, ranges: Vec::new(), end: start + 1 };
        for (number, line) in
            lines.iter().enumerate().skip(start + 1).filter(|(_, line)| !is_comment(line) && !line.trim().is_empty())
        {
            let indent = line.len() - line.trim_start().len();
            let dash = line.split_whitespace().next() == Some("-");
            if indent == 0 && !dash {
                break;
            }
            items.end = number + 1;
            match items.ranges.last_mut() {
                Some(item) if !dash || indent > items.indent => item.end = items.end,
                _ => {
                    items.indent = indent;
                    items.ranges.push(number..items.end);
                }
            }
        }
        Some(items)
    }
}

/// The comments in an item's lines, each on a line of its own.
fn comments(lines: &[String], indent: usize) -> Vec<String> {
    let meaning = |lines: &[String]| serde_yaml::from_str::<Node>(&lines.join("\n")).ok();
    let comment = |(number, line): (usize, &String)| {
        if is_comment(line) {
            return Some(line.clone());
        }
        // A `#` starts a comment if the item means the same without the rest of the line.
        let (start, _) = line.match_indices(" #").find(|(start, _)| {
            let mut shortened = lines.to_vec();
            shortened[number].truncate(*start);
            meaning(&shortened) == meaning(lines)
        })?;
        Some(format!("{}{}", " ".repeat(indent), line[start..].trim_start()))
    };
    lines.iter().enumerate().filter_map(comment).collect()
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}
