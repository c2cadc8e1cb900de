use std::path::Path;

use crate::{
    BundlePath, Cause, Error, Pin, Remedy, Result, Skipped, Snapshot,
    base::disk,
    bundle::link_error,
    catalog::walk,
    install::{
        archive::Archive,
        git::Commit,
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
}

/// The skills of a source that pass the bundle rules, and those that do not.
pub(crate) type Fetched = (Vec<(Snapshot, Pin)>, Vec<Skipped>);

impl InstallSource {
    /// A path, a git URL, `owner/repo[/folder][@ref]` for GitHub, or the address of a folder's page there.
    pub fn parse(text: &str) -> Result<Self> {
        let at = |location: String, reference: Option<&str>, path: &[&str]| Self {
            location,
            reference: reference.map(String::from),
            path: path.join("/"),
            skills: Vec::new(),
        };
        if let Ok(path) = Path::new(text).canonicalize() {
            return Ok(at(path.to_string_lossy().into(), None, &[]));
        }
        let github = |owner, repo: &str| format!("https://github.com/{owner}/{}.git", repo.trim_end_matches(".git"));
        let parts = |text: &'_ str| text.trim_end_matches('/').split('/').map(String::from).collect::<Vec<_>>();
        let (short, reference) =
            text.split_once('@').map_or((text, None), |(short, reference)| (short, Some(reference)));
        let (page, short) = (text.strip_prefix("https://github.com/").map(parts).unwrap_or_default(), parts(short));
        let plain = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphanumeric())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let is_archive = text.ends_with(".zip") || text.ends_with(".skill");
        match (
            &page.iter().map(String::as_str).collect::<Vec<_>>()[..],
            &short.iter().map(String::as_str).collect::<Vec<_>>()[..],
        ) {
            _ if is_archive => Err(Error::invalid(Cause::Source, format!("there is no file {text}"))
                .hint("download an archive first, and give its path")),
            ([owner, repo, "tree", reference, path @ ..], _) => Ok(at(github(owner, repo), Some(reference), path)),
            _ if !text.starts_with('-') && is_url(text) => {
                let (url, reference) =
                    text.split_once('#').map_or((text, None), |(url, reference)| (url, Some(reference)));
                Ok(at(url.into(), reference, &[]))
            }
            (_, [owner, repo, path @ ..]) if plain(owner) && plain(repo) && !Path::new(owner).exists() => {
                Ok(at(github(owner, repo), reference, path))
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
        Self { location: pin.source.clone(), reference, path: pin.path.clone(), skills: Vec::new() }
    }

    /// Read these folders in it, or with none, the skills below `path`.
    pub(crate) fn fetch(&self, folders: Option<&[String]>) -> Result<Fetched> {
        let top = &*self.path.split('/').filter(|name| !["", "."].contains(name)).collect::<Vec<_>>().join("/");
        for path in folders.into_iter().flatten().map(String::as_str).chain([top]).filter(|path| !path.is_empty()) {
            path.parse::<BundlePath>().map_err(|why| Error::invalid(Cause::Path, why))?;
        }
        let (local, source) = (Path::new(&self.location), without_credentials(&self.location));
        let (mut commit, mut skipped) = (None, Vec::new());
        let from_tree = |tree: &mut dyn Tree| {
            let folders = folders.map_or_else(|| self.chosen(tree::skill_folders(tree, top)), <[_]>::to_vec);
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
            let found = walk::walk(&local.join(top).components().collect::<std::path::PathBuf>());
            let faults =
                found.faults.into_iter().chain(found.links.into_iter().map(|link| (link.clone(), link_error(&link))));
            skipped.extend(
                faults.filter(|_| self.skills.is_empty()).map(|(path, error)| Skipped::new(path.display(), &error)),
            );
            let relative = found
                .skills
                .iter()
                .filter_map(|folder| Some(folder.strip_prefix(local).ok()?.to_string_lossy().into()))
                .collect();
            let read =
                |folder: String| (crate::bundle::Source::Disk(disk::tidy(&local.join(&folder))).snapshot(), folder);
            folders.map_or_else(|| self.chosen(relative), <[_]>::to_vec).into_iter().map(read).collect()
        };
        let mut skills = Vec::new();
        for (skill, path) in read {
            match skill {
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
                Err(error) if folders.is_some() || !self.skills.is_empty() => return Err(error),
                Err(error) => skipped.push(Skipped::new(path, &error)),
            }
        }
        Ok((skills, skipped))
    }

    fn chosen(&self, mut folders: Vec<String>) -> Vec<String> {
        let named =
            |folder: &str| folder.is_empty() || self.skills.iter().any(|name| folder.rsplit('/').next() == Some(name));
        folders.retain(|folder| self.skills.is_empty() || named(folder));
        // Of several copies, as repositories keep for each agent, the one nearest the top comes first.
        folders.sort_by_key(|folder| (folder.starts_with('.'), folder.matches('/').count()));
        folders
    }
}

/// `scheme://…`, or `user@host:path`.
pub(crate) fn is_url(text: &str) -> bool {
    text.split_once(':')
        .is_some_and(|(start, rest)| !start.contains('/') && (rest.starts_with("//") || start.contains('@')))
}

/// A lock file gets committed, so a token in an address stays out of it.
fn without_credentials(url: &str) -> String {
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
