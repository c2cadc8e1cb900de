//! The addresses that people copy from GitHub's pages.

use percent_encoding::percent_decode_str;

use crate::{Cause, Error, Result};

/// What an address shows.
#[derive(Debug, PartialEq)]
pub(super) struct Page {
    pub repository: String,
    pub shown: Shown,
}

#[derive(Debug, PartialEq)]
pub(super) enum Shown {
    /// All of it, at this branch, tag or commit if the address names one.
    Whole(Option<String>),
    /// A reference, which may have slashes in it, and then a path. Only the repository knows where the one ends.
    Within(String),
}

pub(super) fn repository(owner: &str, name: &str) -> String {
    format!("https://github.com/{owner}/{}.git", name.trim_end_matches(".git"))
}

/// None if it is no address of a page there, as one for cloning is not.
pub(super) fn page(address: &str) -> Option<Result<Page>> {
    let (address, fragment) = address.split_once('#').unwrap_or((address, ""));
    let (address, query) = address.split_once('?').unwrap_or((address, ""));
    let address = address.strip_prefix("https://").or(address.strip_prefix("http://")).unwrap_or(address);
    let (host, path) = address.split_once('/')?;
    let path = percent_decode_str(path).decode_utf8_lossy();
    let names: Vec<_> = path.split('/').filter(|name| !name.is_empty()).collect();
    let at = |reference: &[&str]| Shown::Whole(Some(without_kind(reference).join("/")));
    let within = |rest: &[&str]| Shown::Within(without_kind(rest).join("/"));
    let (owner, name, shown) = match (host.to_ascii_lowercase().trim_start_matches("www."), &names[..]) {
        ("gist.github.com", [_, id, ..]) => {
            return Some(Ok(Page {
                repository: format!("https://gist.github.com/{id}.git"),
                shown: Shown::Whole(None),
            }));
        }
        ("raw.githubusercontent.com", [owner, name, rest @ ..]) if !rest.is_empty() => (owner, name, within(rest)),
        ("codeload.github.com", [owner, name, _, reference @ ..]) if !reference.is_empty() => {
            (owner, name, at(reference))
        }
        ("github.com", [_, name]) if name.ends_with(".git") => return None,
        ("github.com", [owner, name, rest @ ..]) => (
            owner,
            name,
            match rest {
                // After a query, as the pages' own links have it, a fragment is a heading.
                [] if fragment.is_empty() || fragment == "readme" || !query.is_empty() => Shown::Whole(None),
                [] => at(&[fragment]),
                ["tree" | "blob" | "raw" | "blame" | "edit" | "commits", rest @ ..] if !rest.is_empty() => within(rest),
                ["commit", id] | ["pull", _, "commits" | "changes", id] => at(&[id]),
                ["pull", number, ..] => Shown::Whole(Some(format!("refs/pull/{number}/head"))),
                ["releases", "tag", tag @ ..] if !tag.is_empty() => at(tag),
                ["archive", reference @ ..] if !reference.is_empty() => {
                    let file = reference.join("/");
                    at(&file.trim_end_matches(".zip").trim_end_matches(".tar.gz").split('/').collect::<Vec<_>>())
                }
                ["releases", "download", ..] => return None,
                _ => {
                    let error =
                        Error::invalid(Cause::Source, "that page shows no one version of the repository's files");
                    return Some(Err(
                        error.hint(format!("give the address of a folder, a file or a release, or `{owner}/{name}`"))
                    ));
                }
            },
        ),
        _ => return None,
    };
    Some(Ok(Page { repository: repository(owner, name), shown }))
}

fn without_kind<'a>(reference: &'a [&'a str]) -> &'a [&'a str] {
    match reference {
        ["refs", "heads" | "tags", rest @ ..] => rest,
        plain => plain,
    }
}

/// The reference and the path. Git lets no branch's name be a folder of another's, so at most one branch fits.
pub(super) fn split<'a>(within: &'a str, references: &[String]) -> (&'a str, &'a str) {
    let ends = within.match_indices('/').map(|(end, _)| end).chain([within.len()]);
    let known = ends.filter(|end| references.iter().any(|name| *name == within[..*end])).max();
    let (reference, path) = within.split_at(known.or(within.find('/')).unwrap_or(within.len()));
    (reference, path.trim_start_matches('/'))
}
