//! What the names along a path leave of a grant.

use std::{borrow::Cow, collections::HashSet, sync::LazyLock};

use crate::terms::reserved::{git, lists};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reserved {
    /// It may be read, and not made or changed.
    ReadOnly,
    /// Only its name, type, size and times show.
    Sealed,
}

/// The strictest reservation on the way down from a granted place, with the part of the path that is its cause.
///
/// `below` is the end of `path` that lies below the place. The names above it were the operator's own choice.
pub(crate) fn of_path<'a>(path: &'a str, below: &str, ignores_case: bool) -> Option<(Reserved, &'a str)> {
    let (place, below) = path.split_at(path.len() - below.len());
    let place = place.trim_end_matches('/');
    let mut folder = place.rsplit('/').next().unwrap_or_default();
    let mut read_only = None;
    for name in below.split('/').filter(|name| !name.is_empty()) {
        match of_name(folder, name) {
            Some(Reserved::Sealed) => return Some((Reserved::Sealed, name)),
            Some(Reserved::ReadOnly) => read_only = read_only.or(Some(name)),
            None => {}
        }
        folder = name;
    }
    let cause = read_only.or_else(|| git::obeyed_part(path, place, ignores_case))?;
    Some((Reserved::ReadOnly, cause))
}

/// The highest sealed folder on the way to a path.
pub(crate) fn sealed_folder_above(path: &str) -> Option<&str> {
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    folders.find(|folder| {
        let mut names = folder.rsplit('/');
        let name = names.next().unwrap_or_default();
        of_name(names.next().unwrap_or_default(), name) == Some(Reserved::Sealed)
    })
}

/// What a name is reserved as inside a folder of this name.
pub(crate) fn of_name(folder: &str, name: &str) -> Option<Reserved> {
    static READ_ONLY: LazyLock<HashSet<&str>> = LazyLock::new(|| lists::READ_ONLY.iter().copied().collect());
    let name = &*fold(name);
    let is_here = |(own_folder, own_name): &(&str, &str)| *own_name == name && *own_folder == fold(folder);
    let is_alike = |(start, end): &(&str, &str)| name.starts_with(start) && name.ends_with(end);
    if holds_credentials(name) || lists::SEALED.contains(&name) || lists::SEALED_IN.iter().any(is_here) {
        Some(Reserved::Sealed)
    } else if READ_ONLY.contains(name)
        || lists::READ_ONLY_IN.iter().any(is_here)
        || lists::READ_ONLY_LIKE.iter().any(is_alike)
    {
        Some(Reserved::ReadOnly)
    } else {
        None
    }
}

/// Whether a name is sealed and no part of a bundle either.
pub(crate) fn holds_credentials(name: &str) -> bool {
    let name = fold(name);
    lists::CREDENTIALS.contains(&&*name)
        || name.ends_with(".pem")
        || (name.starts_with(".env.") && !lists::EXAMPLES.iter().any(|ending| name.ends_with(ending)))
}

/// One spelling for all the names that a case-insensitive file system takes to be the same.
pub(crate) fn fold(name: &str) -> Cow<'_, str> {
    if !name.is_ascii() {
        // Through upper case, so that `ſ` meets `s`; HFS+ also passes over invisible characters.
        use icu_properties::{CodePointSetData, props::DefaultIgnorableCodePoint};
        let letters = name.chars().filter(|c| !CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(*c));
        let folded = letters.flat_map(char::to_uppercase).flat_map(char::to_lowercase);
        icu_normalizer::DecomposingNormalizerBorrowed::new_nfd().normalize_iter(folded).collect()
    } else if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        name.to_ascii_lowercase().into()
    } else {
        name.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_shows_every_name() {
        let manual = include_str!("../../../docs/reserved.md").to_lowercase();
        let single = [lists::CREDENTIALS, lists::SEALED, lists::READ_ONLY].concat();
        let inside = [lists::SEALED_IN, lists::READ_ONLY_IN].concat();
        let spellings = (single.iter().map(ToString::to_string))
            .chain(inside.iter().map(|(folder, name)| format!("{folder}/{name}")))
            .chain(lists::READ_ONLY_LIKE.iter().map(|(start, end)| format!("{start}*{end}")));
        let missing: Vec<_> = spellings.filter(|name| !manual.contains(&format!("`{name}`"))).collect();
        assert_eq!(missing, [""; 0]);
    }

    #[test]
    fn names_count_from_the_granted_place_down() {
        assert_eq!(of_path("/h/.config/x/y", ".config/x/y", false), Some((Reserved::ReadOnly, ".config")));
        assert_eq!(of_path("/h/.config/x/y", "x/y", false), None);
        assert_eq!(of_path("/h/.config/GH/y", "GH/y", false), Some((Reserved::Sealed, "GH")));
        assert_eq!(of_path("/h/.config/gh/y", "y", false), None);
        assert_eq!(of_path("/h/src/gh/y", "src/gh/y", false), None);
        assert_eq!(of_path("/h/.codex/auth.json", ".codex/auth.json", false), Some((Reserved::Sealed, "auth.json")));
    }
}
