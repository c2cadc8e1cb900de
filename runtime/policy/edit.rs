//! Adding and removing rules in a policy file, leaving the rest of its text as it was.

use std::path::Path;

use crate::{
    Cause, Policy, Result, Rule,
    base::{disk, yaml_list::ListFile},
    policy::file::MAX_BYTES,
};

/// Add a rule, unless the file has it already and no later one has replaced its limits.
pub(crate) fn add(file: &Path, rule: &Rule) -> Result<()> {
    rewrite(file, |list, policy| {
        let mut later = policy.skills.iter().rev().take_while(|own| *own != rule).filter(|own| own.name == rule.name);
        let overruled =
            rule.allow.limits != Default::default() && later.any(|own| own.allow.limits != Default::default());
        if policy.skills.contains(rule) && !overruled {
            return Ok(());
        }
        policy.skills.push(rule.clone());
        list.append(rule)
    })
}

/// Put in the place of each of a skill's rules what `change` makes of it, and count those that differ.
pub(crate) fn replace(file: &Path, skill: &str, change: impl Fn(&Rule) -> Option<Rule>) -> Result<usize> {
    rewrite(file, |list, policy| {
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
            list.replace(index, new.as_ref())?;
            policy.skills.splice(index..=index, new);
            changed += 1;
        }
        Ok(changed)
    })
}

fn rewrite<T>(file: &Path, change: impl FnOnce(&mut ListFile, &mut Policy) -> Result<T>) -> Result<T> {
    ListFile::edit(file, ("skills", Cause::Policy, MAX_BYTES), disk::write_atomic, change)
}
