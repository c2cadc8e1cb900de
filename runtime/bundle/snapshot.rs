use std::{borrow::Cow, collections::BTreeMap, fmt::Write, ops::Bound, path::Path};

use crate::{
    BundlePath, Cause, Digest, Error, Metadata, Remedy, Request, Result, SkillFile, SkillName, ToolDefinition, Warning,
    base::disk,
    bundle::{BUNDLED, Interface, SKILL_FILES, Source, codex, source},
    terms::reserved,
};

const MAX_FILES: usize = 5000;
const MAX_BYTES: u64 = 128 << 20;
const MAX_DEPTH: usize = 16;

/// Whether a name is no part of a bundle: build output, litter or something that may hold credentials.
pub(crate) fn is_left_out(name: &str) -> bool {
    matches!(name, "target" | "node_modules" | ".venv" | "__pycache__" | ".DS_Store" | "Icon\r")
        || reserved::holds_credentials(name)
}

/// One file of a [`Snapshot`].
#[derive(Debug)]
pub struct BundleFile {
    bytes: Cow<'static, [u8]>,
    digest: Digest,
}

impl BundleFile {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }
}

/// A bundle's bytes, read once and checked. What is shown and run comes from here, never from the disk again.
#[derive(Debug)]
pub struct Snapshot {
    source: Source,
    files: BTreeMap<BundlePath, BundleFile>,
    digest: Digest,
    skill_file: (&'static str, SkillFile),
    interface: Interface,
    left_out: Vec<String>,
}

impl Snapshot {
    /// Read and check the bundle in a folder.
    pub fn read(folder: impl AsRef<Path>) -> Result<Self> {
        Source::Disk(disk::resolve(&disk::absolute(folder.as_ref())?)).snapshot()
    }

    /// One of the skills that come with skillcell.
    pub fn bundled(name: &str) -> Result<Self> {
        let dir = name.parse::<SkillName>().ok().and_then(|name| BUNDLED.get_dir(&*name));
        Source::Bundled(
            dir.ok_or_else(|| Error::invalid(Cause::UnknownSkill, format!("no bundled skill is named `{name}`")))?,
        )
        .snapshot()
    }

    pub fn name(&self) -> &SkillName {
        &self.metadata().name
    }

    pub fn metadata(&self) -> &Metadata {
        &self.skill_file.1.metadata
    }

    /// The instructions as written, not yet fit for a prompt.
    pub fn body(&self) -> &str {
        &self.skill_file.1.body
    }

    pub fn warnings(&self) -> &[Warning] {
        &self.skill_file.1.warnings
    }

    /// The SHA-256 of the lines `<hex of a file's SHA-256>  <its path>\n`, in byte order of the paths.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub fn files(&self) -> impl Iterator<Item = (&BundlePath, &BundleFile)> {
        self.files.iter()
    }

    pub fn file(&self, path: &str) -> Option<&BundleFile> {
        self.files.get(path)
    }

    /// None if the bundle has no `permissions`, and so takes what the policy gives it.
    pub fn request(&self) -> Option<&Request> {
        self.interface.manifest.permissions.as_ref()
    }

    pub fn tools(&self) -> &[ToolDefinition] {
        &self.interface.tools
    }

    /// What lies in the folder and is no part of the bundle.
    pub fn left_out(&self) -> &[String] {
        &self.left_out
    }

    pub(crate) fn skill_file_name(&self) -> &'static str {
        self.skill_file.0
    }

    pub(crate) fn interface(&self) -> &Interface {
        &self.interface
    }

    pub(crate) fn source(&self) -> &Source {
        &self.source
    }

    pub(crate) fn place_of(&self, file: &str) -> String {
        self.source.place(file)
    }

    /// A file named by a model or a user: from the bundle's top, or as a cell sees it.
    pub(crate) fn find(&self, path: &str) -> Result<(&BundlePath, &BundleFile)> {
        let path: BundlePath =
            path.strip_prefix("/skill/").unwrap_or(path).parse().map_err(|why| Error::invalid(Cause::Path, why))?;
        self.files.get_key_value(&path).ok_or_else(|| {
            let error = Error::invalid(Cause::UnknownFile, format!("`{}` has no file `{path}`", self.name()));
            let near = crate::base::similar::did_you_mean(&path, self.files.keys().map(|path| &**path));
            error.hint(near.unwrap_or_else(|| "activating the skill lists its files".into()))
        })
    }

    /// The paths below a folder, relative to it. The top is the empty path.
    pub(crate) fn below(&self, folder: &str) -> impl Iterator<Item = &str> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let from = self.files.range::<str, _>((Bound::Included(&*prefix), Bound::Unbounded));
        from.map_while(move |(path, _)| path.strip_prefix(&prefix))
    }
}

/// Gathers a bundle's files from any source, under the bundle rules and limits.
pub(crate) struct Collector {
    place: String,
    files: BTreeMap<BundlePath, BundleFile>,
    left_out: Vec<String>,
    entries: usize,
    bytes: u64,
}

impl Collector {
    pub fn new(place: String) -> Self {
        Self { place, files: BTreeMap::new(), left_out: Vec::new(), entries: 0, bytes: 0 }
    }

    /// Check the path of a file or folder. None if it is left out.
    pub fn admit(&mut self, path: &str) -> Result<Option<BundlePath>> {
        // An archive lists every file of a folder that is left out, one after another.
        let mut ends = path.match_indices('/').map(|(at, _)| &path[..at]).chain([path]);
        let left_out = ends.find(|start| start.rsplit('/').next().is_some_and(is_left_out));
        if left_out.is_some() && left_out == self.left_out.last().map(String::as_str) {
            return Ok(None);
        }
        self.entries += 1;
        if self.entries > 2 * MAX_FILES {
            return Err(self.over(format!("{} files and folders", 2 * MAX_FILES)));
        }
        if let Some(top) = left_out {
            self.left_out.push(top.into());
            return Ok(None);
        }
        if path.split('/').count() > MAX_DEPTH {
            return Err(self.over(format!("{MAX_DEPTH} levels of folders")));
        }
        path.parse().map(Some).map_err(|why| Error::invalid(Cause::Path, why).at(&self.place).hint("rename it"))
    }

    pub fn add(&mut self, path: BundlePath, bytes: Cow<'static, [u8]>) -> Result<()> {
        if bytes.len() as u64 > self.room() {
            return Err(self.too_many_bytes());
        }
        if self.files.len() >= MAX_FILES {
            return Err(self.over(format!("{MAX_FILES} files")));
        }
        if self.files.contains_key(&path) {
            return Err(Error::invalid(Cause::Path, format!("`{path}` is there twice")).at(&self.place));
        }
        self.bytes += bytes.len() as u64;
        self.files.insert(path, BundleFile { digest: Digest::of(&bytes), bytes });
        Ok(())
    }

    /// How many more bytes fit.
    pub fn room(&self) -> u64 {
        MAX_BYTES - self.bytes
    }

    pub fn too_many_bytes(&self) -> Error {
        self.over("128 MiB".into())
    }

    fn over(&self, limit: String) -> Error {
        Error::limit(Cause::TooLarge, format!("the bundle is over the limit of {limit}"))
            .at(&self.place)
            .hint("move what the skill does not need out of its folder")
    }

    pub fn finish(self, source: Source) -> Result<Snapshot> {
        let Self { files, mut left_out, .. } = self;
        left_out.sort();
        if let Some(both) = files
            .keys()
            .flat_map(|path| path.match_indices('/').map(|(at, _)| &path[..at]))
            .find(|folder| files.contains_key(*folder))
        {
            return Err(
                Error::invalid(Cause::Path, format!("`{both}` is both a file and a folder")).at(source.place(""))
            );
        }
        let found = SKILL_FILES.into_iter().find_map(|name| Some((name, files.get(name)?)));
        let (name, file) = found.ok_or_else(|| source::no_skill_file(&source))?;
        let mut skill_file = source.parse(name, &file.bytes)?;
        if let Some(file) = files.get(codex::FILE) {
            codex::apply(&file.bytes, &mut skill_file);
        }
        let interface = Interface::read(
            |name| Ok(files.get(name).map(BundleFile::bytes)),
            |name| files.contains_key(name),
            |name| source.place(name),
        )?;
        if let Some(component) = interface.manifest.component.as_ref().filter(|path| !files.contains_key(*path)) {
            return Err(Error::invalid(Cause::Component, format!("the component `{component}` is not in the bundle"))
                .at(source.place(Interface::MANIFEST))
                .remedy(Remedy::Build, |how| format!("make it with {how}")));
        }
        let listing = files.iter().fold(String::new(), |mut listing, (path, file)| {
            let _ = writeln!(listing, "{}  {path}", file.digest.hex());
            listing
        });
        Ok(Snapshot { source, digest: Digest::of(listing), files, skill_file: (name, skill_file), interface, left_out })
    }
}
