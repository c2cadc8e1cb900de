//! Follows imports and calls from file to file of a bundle.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{MAX_READ, MAX_READ_IN_ALL, Need, Uses, instructions, python, shell};
use crate::{Snapshot, inspect::scripts::Language};

/// So that following them costs no more than this many walks of the bundle.
const MAX_NEEDS: usize = 200;

/// For the skill's instructions and each of its `scripts`: what it lacks, and what the files that it uses lack.
/// `is_importable` is asked only about modules that are not the bundle's own.
pub(in crate::inspect) fn of_each_file<'a>(
    skill: &'a Snapshot,
    scripts: &[(&'a str, Language)],
    is_importable: impl Fn(&str) -> bool,
) -> BTreeMap<&'a str, BTreeSet<Need>> {
    let mut in_instructions = Uses::default();
    instructions::read(skill.body(), &mut in_instructions);
    follow(skill, scripts, in_instructions, is_importable)
}

/// As `of_each_file`, for a command line and the scripts that it calls.
pub(in crate::inspect) fn of_command_line<'a>(
    skill: &'a Snapshot,
    line: &str,
    scripts: impl FnOnce() -> Vec<(&'a str, Language)>,
    is_importable: impl Fn(&str) -> bool,
) -> BTreeSet<Need> {
    if line.len() > MAX_READ {
        return [Need::Unread].into();
    }
    let mut in_line = Uses::default();
    shell::read(line, &mut in_line);
    let scripts = if in_line.scripts.is_empty() && in_line.imports.is_empty() { Vec::new() } else { scripts() };
    follow(skill, &scripts, in_line, is_importable).remove(skill.skill_file_name()).unwrap_or_default()
}

/// `start` is listed under the name of the skill's own file.
fn follow<'a>(
    skill: &'a Snapshot,
    scripts: &[(&'a str, Language)],
    start: Uses,
    is_importable: impl Fn(&str) -> bool,
) -> BTreeMap<&'a str, BTreeSet<Need>> {
    let mut room = MAX_READ_IN_ALL;
    let mut files: Vec<_> =
        scripts.iter().map(|(path, language)| (*path, read(skill, path, *language, &mut room))).collect();
    files.push((skill.skill_file_name(), start));

    let names = Names::new(scripts);
    let functions: HashSet<_> = files.iter().flat_map(|(_, uses)| &uses.functions).collect();
    let is_own = |need: &&Need| matches!(need, Need::Program(name) if functions.contains(name));
    let mut holders: BTreeMap<Need, Vec<&str>> = BTreeMap::new();
    let mut users: HashMap<&str, Vec<&str>> = HashMap::new();
    for (path, uses) in &files {
        let mut needs: BTreeSet<_> = uses.needs.iter().filter(|need| !is_own(need)).cloned().collect();
        let mut used: BTreeSet<_> = uses.scripts.iter().filter_map(|written| names.script(written)).collect();
        for import in &uses.imports {
            let top = import.module.split('.').next().unwrap_or_default();
            match names.modules(path, import, uses.changes_import_path) {
                Some(own) => used.extend(own),
                None if top.is_empty() || is_importable(top) => {}
                None if import.is_optional => _ = needs.insert(Need::OptionalPackage(top.into())),
                None => _ = needs.insert(Need::Package(top.into())),
            }
        }
        needs.into_iter().for_each(|need| holders.entry(need).or_default().push(path));
        used.into_iter().for_each(|file| users.entry(file).or_default().push(path));
    }

    let mut found: BTreeMap<&str, BTreeSet<Need>> = BTreeMap::new();
    for (need, mut reached) in holders.into_iter().take(MAX_NEEDS) {
        while let Some(path) = reached.pop() {
            if found.entry(path).or_default().insert(need.clone()) {
                reached.extend(users.get(path).into_iter().flatten());
            }
        }
    }
    found
}

fn read(skill: &Snapshot, path: &str, language: Language, room: &mut usize) -> Uses {
    let source = skill.file(path).map(|file| file.bytes()).unwrap_or_default();
    let mut uses = Uses::default();
    match language {
        Language::Python | Language::Shell if source.len() > MAX_READ.min(*room) => _ = uses.needs.insert(Need::Unread),
        Language::Python | Language::Shell => {
            uses.needs.insert(Need::BuiltIn(if language == Language::Python { "python3" } else { "bash" }.into()));
            *room -= source.len();
            let read = if language == Language::Python { python::read } else { shell::read };
            read(&String::from_utf8_lossy(source), &mut uses);
        }
        Language::Other { program } => _ = uses.needs.insert(Need::Program(program.into())),
        Language::Component => _ = uses.needs.insert(Need::Component),
    }
    uses
}

/// The bundle's scripts, by the names that other files have for them.
struct Names<'a> {
    by_file_name: HashMap<&'a str, &'a str>,
    /// `a/b` for both `a/b.py` and `a/b/__init__.py`. None is a folder of modules with no such file.
    by_module: HashMap<&'a str, Option<&'a str>>,
    /// A folder that holds a module of this name.
    folder_of: HashMap<&'a str, &'a str>,
}

impl<'a> Names<'a> {
    fn new(scripts: &[(&'a str, Language)]) -> Self {
        let by_file_name = scripts.iter().map(|(path, _)| (split(path).1, *path)).collect();
        let mut by_module = HashMap::new();
        for (path, _) in scripts {
            let Some(module) = path.strip_suffix("/__init__.py").or(path.strip_suffix(".py")) else { continue };
            by_module.insert(module, Some(*path));
            folders_above(module).for_each(|folder| _ = by_module.entry(folder).or_default());
        }
        let mut modules: Vec<_> = by_module.keys().map(|module| split(module)).collect();
        // The folder nearest to the top wins.
        modules.sort_by_key(|(folder, _)| std::cmp::Reverse((folder.len(), *folder)));
        Self { by_file_name, by_module, folder_of: modules.into_iter().map(|(folder, name)| (name, folder)).collect() }
    }

    fn script(&self, written: &str) -> Option<&'a str> {
        self.by_file_name.get(split(written).1).copied()
    }

    /// The files that an import runs. None if it is not of the bundle.
    fn modules(&self, importer: &str, import: &python::Import, looks_anywhere: bool) -> Option<Vec<&'a str>> {
        let name = import.module.trim_start_matches('.');
        let levels_up = import.module.len() - name.len();
        let top = name.split('.').next().unwrap_or_default();
        let mut module = if levels_up > 0 {
            folders_above(importer).nth(levels_up - 1)?.to_owned()
        } else {
            let elsewhere = self.folder_of.get(top).copied().filter(|_| looks_anywhere);
            let mut folders = folders_above(importer).chain(["scripts"]).chain(elsewhere);
            let holds_it = |folder: &&str| {
                let found = self.by_module.get(join(folder, top).as_str());
                found.is_some_and(|file| *file != Some(importer))
            };
            folders.find(holds_it)?.to_owned()
        };
        let file = |module: &str| self.by_module.get(module).copied().flatten();
        let mut files = Vec::new();
        for part in name.split('.').filter(|part| !part.is_empty()) {
            module = join(&module, part);
            if !self.by_module.contains_key(module.as_str()) {
                return Some(files);
            }
            files.extend(file(&module));
        }
        files.extend(import.members.iter().filter_map(|member| file(&join(&module, member))));
        Some(files)
    }
}

/// The folder and the name.
fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

/// From the nearest to the top, which is empty.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(split(path).0), |folder| (!folder.is_empty()).then(|| split(folder).0))
}
