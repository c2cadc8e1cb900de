use std::{collections::BTreeSet, path::Path};

use crate::{
    BundlePath, Cause, Error, Pin, Remedy, Result, Skipped, Snapshot,
    base::disk,
    bundle::{Source, link_error},
    catalog::walk,
    install::{
        archive::Archive,
        git::{self, Commit},
        github::{self, Page, Shown},
        tree::{self, Tree},
    },
};

/// Of all the skills read from one repository or archive, which a small file can unpack to.
const MAX_BYTES: usize = 1 << 30;

/// A folder, a `.zip` or `.skill` archive, or a git repository, and which of its skills are wanted.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct InstallSource {
    /// An absolute path or a git URL.
    pub location: String,
    /// A branch, tag or commit.
    pub reference: Option<String>,
    /// The folder in it to look in.
    pub path: String,
    /// By name. Empty, it is all of them.
    pub skills: Vec<String>,
    /// Of a page's address, the reference and the path in one, as it was given.
    pub(super) page: Option<String>,
}

/// The skills of a source that pass the bundle rules, and those that do not.
pub(crate) type Fetched = (Vec<(Snapshot, Pin)>, Vec<Skipped>);

impl InstallSource {
    /// A path, a git URL, `owner/repo[/folder][@ref]` for GitHub, or the address of a page there.
    pub fn parse(text: &str) -> Result<Self> {
        let at = |location: String, reference: Option<&str>, path: &str| Self {
            location,
            reference: reference.map(String::from),
            path: path.into(),
            ..Self::default()
        };
        if let Ok(path) = Path::new(text).canonicalize() {
            return Ok(at(path.to_string_lossy().into(), None, ""));
        }
        match github::page(text.trim()).transpose()? {
            Some(Page { repository, shown: Shown::Whole(reference) }) => {
                return Ok(at(repository, reference.as_deref(), ""));
            }
            Some(Page { repository, shown: Shown::Within(page) }) => {
                let (reference, path) = github::split(&page, &[]);
                return Ok(Self { page: Some(page.clone()), ..at(repository, Some(reference), path) });
            }
            None => {}
        }
        if text.ends_with(".zip") || text.ends_with(".skill") {
            return Err(Error::invalid(Cause::Source, format!("there is no file {text}"))
                .hint("download an archive first, and give its path"));
        }
        let text = &if text.starts_with("github.com/") { format!("https://{text}") } else { text.into() };
        if !text.starts_with('-') && is_url(text) {
            let (url, reference) =
                text.split_once('#').map_or((&**text, None), |(url, reference)| (url, Some(reference)));
            return Ok(at(url.into(), reference, ""));
        }
        let (short, reference) =
            text.split_once('@').map_or((&**text, None), |(short, reference)| (short, Some(reference)));
        let plain = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphanumeric())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        match short.trim_end_matches('/').split('/').collect::<Vec<_>>()[..] {
            [owner, name, ref path @ ..] if plain(owner) && plain(name) && !Path::new(owner).exists() => {
                Ok(at(github::repository(owner, name), reference, &path.join("/")))
            }
            _ => Err(Error::invalid(Cause::Source, format!("`{text}` is no folder, archive, git URL or `owner/repo`"))),
        }
    }

    /// Where a pin came from: at its very commit, or at whatever its reference means now.
    pub(crate) fn of(pin: &Pin, exactly: bool) -> Self {
        let reference = pin
            .commit
            .clone()
            .filter(|_| exactly)
            .or(pin.reference.clone())
            .or(pin.commit.as_ref().map(|_| "HEAD".into()));
        Self { location: pin.source.clone(), reference, path: pin.path.clone(), ..Self::default() }
    }

    /// Read these folders in it, or with none, the skills below `path`.
    pub(crate) fn fetch(&self, folders: Option<&[String]>) -> Result<Fetched> {
        if let Some(other) = self.split_as_its_repository_would()? {
            return other.fetch_as_given(folders);
        }
        self.fetch_as_given(folders)
    }

    /// `parse` took the first name for the whole reference. What the caller has set since stays.
    fn split_as_its_repository_would(&self) -> Result<Option<Self>> {
        let Some(page) = self.page.as_ref().filter(|page| page.contains('/')) else { return Ok(None) };
        let (guess, known) = (github::split(page, &[]), github::split(page, &git::references(&self.location)?));
        let mut source = self.clone();
        if self.reference.as_deref() == Some(guess.0) {
            source.reference = Some(known.0.into());
        }
        if self.path == guess.1 {
            source.path = known.1.into();
        }
        Ok(Some(source))
    }

    fn fetch_as_given(&self, folders: Option<&[String]>) -> Result<Fetched> {
        let top = &*self.path.split('/').filter(|name| !["", "."].contains(name)).collect::<Vec<_>>().join("/");
        for path in folders.into_iter().flatten().map(String::as_str).chain([top]).filter(|path| !path.is_empty()) {
            path.parse::<BundlePath>().map_err(|why| Error::invalid(Cause::Path, why))?;
        }
        let (local, source) = (Path::new(&self.location), without_credentials(&self.location));
        let (mut commit, mut skipped) = (None, Vec::new());
        let from_tree = |tree: &mut dyn Tree| {
            let folders = folders.map_or_else(|| self.choose_in(tree, top), <[_]>::to_vec);
            let mut room = MAX_BYTES;
            let read = |folder: String| {
                let skill = tree::snapshot(tree, &source, &folder);
                let bytes = skill.iter().flat_map(Snapshot::files).map(|(_, file)| file.bytes().len()).sum();
                room = room.checked_sub(bytes).ok_or_else(|| {
                    Error::limit(
                        Cause::TooLarge,
                        format!("the skills in {source} are over the limit of 1 GiB together"),
                    )
                    .remedy(Remedy::ChooseByName, |how| format!("choose some with {how} or {}", Remedy::ChooseByPath))
                })?;
                Ok((skill, folder))
            };
            folders.into_iter().map(read).collect::<Result<Vec<_>>>()
        };
        let read = if is_url(&self.location)
            || self.reference.is_some()
            || (local.join("HEAD").is_file() && local.join("objects").is_dir())
        {
            let fetched = Commit::fetch(&self.location, self.reference.as_deref());
            let mut fetched =
                fetched.map_err(|error| Error { message: error.message.replace(&self.location, &source), ..error })?;
            commit = Some(fetched.id.clone());
            from_tree(&mut fetched)?
        } else if local.is_file() {
            from_tree(&mut Archive::open(local)?)?
        } else {
            let start: std::path::PathBuf = local.join(top).components().collect();
            let found = if top.is_empty() { walk::walk_source(&start) } else { walk::walk(&start) };
            let faults =
                found.faults.into_iter().chain(found.links.into_iter().map(|link| (link.clone(), link_error(&link))));
            skipped.extend(
                faults.filter(|_| self.skills.is_empty()).map(|(path, error)| Skipped::new(path.display(), &error)),
            );
            let relative =
                |folder: &std::path::PathBuf| Some(folder.strip_prefix(local).ok()?.to_string_lossy().into());
            let all: BTreeSet<_> = found.skills.iter().filter_map(relative).collect();
            let read = |folder: String| (read_folder(&disk::tidy(&local.join(&folder)), folder.is_empty()), folder);
            folders.map_or_else(|| self.choose(&all, top, ""), <[_]>::to_vec).into_iter().map(read).collect()
        };
        let (mut skills, is_alone) = (Vec::new(), read.len() == 1);
        for (skill, path) in read {
            match skill {
                Ok(skill) if !self.skills.is_empty() && !self.names(skill.name()) => {}
                Ok(skill) => {
                    let files = skill.files().map(|(path, file)| (path.clone(), file.digest())).collect();
                    let pin = Pin {
                        source: source.clone(),
                        reference: self.reference.clone(),
                        commit: commit.clone(),
                        path,
                        digest: skill.digest(),
                        files,
                    };
                    skills.push((skill, pin));
                }
                Err(error) if folders.is_some() || self.names(&path) || (is_alone && !self.skills.is_empty()) => {
                    return Err(error);
                }
                Err(_) if !self.skills.is_empty() => {}
                Err(error) => skipped.push(Skipped::new(path, &error)),
            }
        }
        Ok((skills, skipped))
    }

    /// Whether a skill, or its folder, was asked for by name.
    fn names(&self, path: &str) -> bool {
        self.skills.iter().any(|name| path.rsplit('/').next() == Some(name))
    }
}

/// A clone's folder, or an unpacked download's such as `notes-main` or `notes 2`, has a name that the author did not give.
fn read_folder(folder: &Path, is_whole_source: bool) -> Result<Snapshot> {
    let source = Source::Disk(folder.into());
    let error = match source.snapshot() {
        Err(error) if is_whole_source && matches!(error.cause, Cause::Name | Cause::NameMismatch) => error,
        read => return read,
    };
    let Ok(skill) = source.collect()?.finish(Source::Fetched { place: source.place(""), folder: String::new() }) else {
        return Err(error);
    };
    let name = source.folder_name();
    let has_suffix = name.strip_prefix(&**skill.name()).is_some_and(|rest| rest.starts_with(['-', ' ', '(']));
    let is_wrapper = has_suffix || name.ends_with("-main") || name.ends_with("-master") || source.has(".git");
    if is_wrapper { Ok(skill) } else { Err(error) }
}

/// `scheme://…`, or `user@host:path`.
pub(crate) fn is_url(text: &str) -> bool {
    text.split_once(':')
        .is_some_and(|(start, rest)| !start.contains('/') && (rest.starts_with("//") || start.contains('@')))
}

/// A lock file gets committed, so a token in an address stays out of it.
pub(super) fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://").filter(|(scheme, _)| scheme.starts_with("http")) else {
        return url.into();
    };
    let host = rest[..rest.find('/').unwrap_or(rest.len())].rfind('@').map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> (String, Option<String>, String) {
        let source = InstallSource::parse(text).unwrap();
        (source.location, source.reference, source.path)
    }

    #[test]
    fn a_short_name_and_a_folders_page_are_the_same_source() {
        let expected = ("https://github.com/owner/repo.git".into(), Some("v1".into()), "skills/pdf".into());
        assert_eq!(parsed("owner/repo/skills/pdf@v1"), expected);
        assert_eq!(parsed("https://github.com/owner/repo/tree/v1/skills/pdf/"), expected);
    }

    #[test]
    fn a_url_has_its_reference_after_a_hash_and_keeps_its_user() {
        let url = "ssh://git@example.test/repo.git";
        assert_eq!(parsed(&format!("{url}#main")), (url.into(), Some("main".into()), String::new()));
    }

    #[test]
    fn what_git_would_take_for_an_option_and_what_is_not_there_are_refused() {
        for text in ["--upload-pack=x://y/z", "-a/b", "./missing/folder", "word", "https://example.test/a.zip"] {
            assert_eq!(InstallSource::parse(text).unwrap_err().cause, Cause::Source, "{text}");
        }
    }
}
