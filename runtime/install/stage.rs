//! Fetching and checking skills, and comparing them with those that are installed.

use std::{collections::BTreeMap, path::Path};

use crate::{
    Cause, Error, InstallSource, Pin, Remedy, Result, SkillName, Skipped, Snapshot,
    install::{
        Permitted, difference,
        store::{Store, not_installed, read_lock},
    },
};

/// Skills that have been fetched and checked, and not yet installed.
#[derive(Default)]
#[non_exhaustive]
pub struct Staged {
    pub changes: Vec<Change>,
    /// Those that are installed as they are.
    pub unchanged: Vec<(SkillName, Pin)>,
    pub skipped: Vec<Skipped>,
}

#[non_exhaustive]
pub struct Change {
    pub skill: Snapshot,
    pub pin: Pin,
    /// What it changes in the installed version, if there is one.
    pub difference: Option<String>,
    /// These very bytes were accepted before, and only the copy is missing or damaged.
    pub reviewed: bool,
}

impl Store<'_> {
    pub fn stage(&self, source: &InstallSource, permitted: &Permitted) -> Result<Staged> {
        permitted.check(&source.location, source.reference.as_deref())?;
        let (skills, skipped) = source.fetch(None)?;
        if let Some(name) = source.skills.iter().find(|name| !skills.iter().any(|(skill, _)| **skill.name() == ***name))
        {
            return Err(Error::invalid(Cause::UnknownSkill, format!("the source has no skill `{name}`")));
        }
        if skills.is_empty() {
            return Err(skipped.first().map_or_else(
                || Error::invalid(Cause::NoSkillFile, "the source has no SKILL.md"),
                |skipped| skipped.error.clone(),
            ));
        }
        self.compare(skills, Staged { skipped, ..Staged::default() })
    }

    pub fn stage_locked(&self, lock: &Path, permitted: &Permitted) -> Result<Staged> {
        let (mut skills, mut missing) = (Vec::new(), BTreeMap::new());
        for (name, pin) in read_lock(lock)?.skills {
            permitted.check(&pin.source, pin.reference.as_deref())?;
            match self.stored_copy(&name, &pin) {
                Ok(skill) => skills.push((skill, pin)),
                Err(_) => drop(missing.insert(name, pin)),
            }
        }
        for (skill, pin) in fetch_again(&missing, true)? {
            let pinned = &missing[skill.name()];
            pinned.check(&skill).map_err(|error| {
                error.at(&pin.source).remedy(Remedy::Update, |how| {
                    format!("the source no longer has what was pinned; review it with {how}")
                })
            })?;
            skills.push((skill, pinned.clone()));
        }
        // The same bytes from the same source stay pinned as the user pinned them: `update` follows that ref.
        let installed = self.installed()?;
        for (skill, pin) in &mut skills {
            let own = installed.get(skill.name()).filter(|own| own.digest == pin.digest && own.source == pin.source);
            *pin = own.unwrap_or(pin).clone();
        }
        self.compare(skills, Staged::default())
    }

    pub fn stage_updates(&self, names: &[String], permitted: &Permitted) -> Result<Staged> {
        let mut pins = self.installed()?;
        names.iter().find(|name| !pins.contains_key(name.as_str())).map_or(Ok(()), |name| Err(not_installed(name)))?;
        pins.retain(|name, _| names.is_empty() || names.iter().any(|own| **own == **name));
        pins.values().try_for_each(|pin| permitted.check(&pin.source, pin.reference.as_deref()))?;
        self.compare(fetch_again(&pins, false)?, Staged::default())
    }

    fn compare(&self, skills: Vec<(Snapshot, Pin)>, mut staged: Staged) -> Result<Staged> {
        let (installed, mut seen) = (self.installed()?, std::collections::HashSet::new());
        for (skill, pin) in skills {
            if !seen.insert(skill.name().clone()) {
                let error = Error::invalid(Cause::Shadowed, format!("the source has another `{}`", skill.name()))
                    .remedy(Remedy::ChooseByPath, |how| format!("choose this one with {how}"));
                staged.skipped.push(Skipped::new(&pin.path, &error));
                continue;
            }
            let old = installed.get(skill.name()).map(|old| (old, self.stored_copy(skill.name(), old).ok()));
            // From another place even the same bytes are asked about, since `update` will follow that place.
            let reviewed = old.as_ref().is_some_and(|(old, _)| {
                (old.digest, &old.source, &old.reference, &old.path)
                    == (pin.digest, &pin.source, &pin.reference, &pin.path)
            });
            match old {
                Some((_, Some(_))) if reviewed => staged.unchanged.push((skill.name().clone(), pin)),
                old => {
                    let difference = old
                        .filter(|_| !reviewed)
                        .map(|(old, copy)| difference::describe((old, copy.as_ref()), (&pin, &skill)));
                    staged.changes.push(Change { skill, pin, difference, reviewed });
                }
            }
        }
        Ok(staged)
    }
}

/// One fetch for all the skills that share a source.
fn fetch_again(pins: &BTreeMap<SkillName, Pin>, exactly: bool) -> Result<Vec<(Snapshot, Pin)>> {
    let mut sources = BTreeMap::<_, Vec<_>>::new();
    for (name, pin) in pins {
        let InstallSource { location, reference, .. } = InstallSource::of(pin, exactly);
        sources.entry((location, reference)).or_default().push((name, pin));
    }
    let mut skills = Vec::new();
    for ((location, reference), wanted) in sources {
        let gone = |error: Error| match error.cause {
            Cause::NoSkillFile | Cause::Unreadable => error.remedy(Remedy::Remove, |how| {
                format!("if it is no longer there, {how} it, or update the others by name")
            }),
            _ => error,
        };
        let folders: Vec<_> = wanted.iter().map(|(_, pin)| pin.path.clone()).collect();
        for ((skill, pin), (name, old)) in (InstallSource { location, reference, ..Default::default() })
            .fetch(Some(&folders))
            .map_err(gone)?
            .0
            .into_iter()
            .zip(wanted)
        {
            if skill.name() != name {
                return Err(Error::invalid(
                    Cause::NameMismatch,
                    format!("{} now holds `{}`, not `{name}`", pin.source, skill.name()),
                ));
            }
            skills.push((skill, Pin { reference: old.reference.clone(), ..pin }));
        }
    }
    Ok(skills)
}
