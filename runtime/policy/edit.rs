//! Adding and removing rules in a policy file, leaving the rest of its text as it was.

use std::{ops::Range, path::Path};

use crate::{
    Cause, Error, Policy, Result, Rule,
    base::{disk, text, yaml::Node},
};

/// Add a rule, unless the file has it already and no later one has replaced its limits.
pub(crate) fn add(file: &Path, rule: &Rule) -> Result<()> {
    rewrite(file, |lines, policy| {
        let mut later = policy.skills.iter().rev().take_while(|own| *own != rule).filter(|own| own.name == rule.name);
        let overruled =
            rule.allow.limits != Default::default() && later.any(|own| own.allow.limits != Default::default());
        if policy.skills.contains(rule) && !overruled {
            return Ok(());
        }
        let list = RuleList::find(lines).unwrap_or_else(|| {
            lines.push("skills:".into());
            RuleList { indent: 2, items: Vec::new(), end: lines.len() }
        });
        lines.splice(list.end..list.end, rule_lines(rule, list.indent)?);
        policy.skills.push(rule.clone());
        Ok(())
    })
}

/// Put in the place of each of a skill's rules what `change` makes of it, and count those that differ.
pub(crate) fn replace(file: &Path, skill: &str, change: impl Fn(&Rule) -> Option<Rule>) -> Result<usize> {
    rewrite(file, |lines, policy| {
        let list = RuleList::find(lines);
        let mut changed = 0;
        for index in (0..policy.skills.len()).rev() {
            let old = &policy.skills[index];
            if *old.name != *skill {
                continue;
            }
            let new = change(old);
            if new.as_ref() == Some(old) {
                continue;
            }
            if let Some(list) = list.as_ref().filter(|list| index < list.items.len()) {
                let item = list.items[index].clone();
                let mut text = comments(&lines[item.clone()], list.indent);
                if let Some(rule) = &new {
                    text.extend(rule_lines(rule, list.indent)?);
                }
                lines.splice(item, text);
            }
            policy.skills.splice(index..=index, new);
            changed += 1;
        }
        Ok(changed)
    })
}

fn rule_lines(rule: &Rule, indent: usize) -> Result<Vec<String>> {
    let yaml = serde_yaml::to_string(&[rule]).map_err(|error| Error::invalid(Cause::Policy, error.to_string()))?;
    Ok(yaml.lines().map(|line| format!("{}{line}", " ".repeat(indent))).collect())
}

/// The comments in a rule's lines, each on a line of its own.
fn comments(lines: &[String], indent: usize) -> Vec<String> {
    let meaning = |lines: &[String]| serde_yaml::from_str::<Node>(&lines.join("\n")).ok();
    let comment = |(number, line): (usize, &String)| {
        if is_comment(line) {
            return Some(line.clone());
        }
        // A `#` starts a comment if the rule means the same without the rest of the line.
        let (start, _) = line.match_indices(" #").find(|(start, _)| {
            let mut shortened = lines.to_vec();
            shortened[number].truncate(*start);
            meaning(&shortened) == meaning(lines)
        })?;
        Some(format!("{}{}", " ".repeat(indent), line[start..].trim_start()))
    };
    lines.iter().enumerate().filter_map(comment).collect()
}

/// `change` edits both the text and its meaning. The file is written only if the two still agree.
fn rewrite<T>(file: &Path, change: impl FnOnce(&mut Vec<String>, &mut Policy) -> Result<T>) -> Result<T> {
    let _lock = disk::lock_dir(file.parent().unwrap_or(file))?;
    let bytes = disk::read_optional(file)?.unwrap_or_default();
    let mut policy = Policy::parse(&bytes).map_err(|error| error.at(file.display()))?;
    let before = policy.clone();
    let mut lines: Vec<_> = text::decode(&bytes)?.lines().map(String::from).collect();
    let result = change(&mut lines, &mut policy)?;
    let text = lines.join("\n") + "\n";
    let text = text::with_line_ends_of(&bytes, &text);
    if Policy::parse(text.as_bytes()).ok().as_ref() != Some(&policy) {
        return Err(Error::invalid(Cause::Policy, "its rules are not laid out in a way that can be edited safely")
            .at(file.display())
            .hint("write `skills:` unindented on a line of its own, with each rule below it starting with `- `"));
    }
    if policy != before {
        disk::write_atomic(file, text.as_bytes())?;
    }
    Ok(result)
}

/// The lines of the block list under `skills:`.
struct RuleList {
    indent: usize,
    items: Vec<Range<usize>>,
    end: usize,
}

impl RuleList {
    fn find(lines: &mut [String]) -> Option<Self> {
        let key = lines.iter().position(|line| line.starts_with("skills:"))?;
        if let Some(comment) = lines[key]["skills:".len()..].trim_start().strip_prefix("[]") {
            lines[key] = format!("skills:{comment}");
        }
        let mut list = Self { indent: 2, items: Vec::new(), end: key + 1 };
        for (number, line) in
            lines.iter().enumerate().skip(key + 1).filter(|(_, line)| !is_comment(line) && !line.trim().is_empty())
        {
            let indent = line.len() - line.trim_start().len();
            let dash = line.split_whitespace().next() == Some("-");
            if indent == 0 && !dash {
                break;
            }
            list.end = number + 1;
            match list.items.last_mut() {
                Some(item) if !dash || indent > list.indent => item.end = list.end,
                _ => {
                    list.indent = indent;
                    list.items.push(number..list.end);
                }
            }
        }
        Some(list)
    }
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}
