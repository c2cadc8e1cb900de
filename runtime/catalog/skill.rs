use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use crate::{
    Digest, Metadata, Origin, Pin, Result, Snapshot, ToolDefinition, Warning,
    bundle::{Interface, Source},
};

/// A skill whose name and `SKILL.md` have been checked. The rest is read, once, when it is first needed.
#[derive(Debug)]
pub struct Skill {
    pub metadata: Metadata,
    pub warnings: Vec<Warning>,
    pub origin: Origin,
    pub enabled: bool,
    pub(crate) source: Source,
    pin: Option<Pin>,
    snapshot: OnceLock<Result<Arc<Snapshot>>>,
    tools: OnceLock<Result<Vec<ToolDefinition>>>,
}

impl Skill {
    pub(super) fn load(source: &Source, origin: Origin, pin: Option<&Pin>, enabled: bool) -> Result<Self> {
        let pinned = |file: &str, bytes: &[u8]| {
            pin.map_or(Ok(()), |pin| pin.check_file(&source.folder_name(), file, Digest::of(bytes)))
        };
        let file = source
            .skill_file(pinned)
            .map_err(|error| if pin.is_some() { crate::state::to_restore(error) } else { error })?;
        Ok(Self {
            metadata: file.metadata,
            warnings: file.warnings,
            origin,
            enabled,
            source: source.clone(),
            pin: pin.cloned(),
            snapshot: OnceLock::new(),
            tools: OnceLock::new(),
        })
    }

    /// Its folder, or `bundled:NAME`.
    pub fn place(&self) -> String {
        self.source.place("")
    }

    /// The whole bundle, checked.
    pub fn snapshot(&self) -> Result<&Arc<Snapshot>> {
        self.snapshot.get_or_init(|| self.read_again().map(Arc::new)).as_ref().map_err(Clone::clone)
    }

    /// A snapshot of what is there now, which is not kept.
    pub(crate) fn read_again(&self) -> Result<Snapshot> {
        let snapshot = self.source.snapshot()?;
        self.pin.as_ref().map_or(Ok(()), |pin| pin.check(&snapshot)).map(|()| snapshot)
    }

    /// Its tools, without reading more of the bundle than their definitions.
    pub fn tools(&self) -> Result<&[ToolDefinition]> {
        let has_tools = || [Interface::MANIFEST, Interface::TOOLS].iter().any(|file| self.source.has(file));
        let read = || match (has_tools(), &self.pin) {
            (false, _) => Ok(Vec::new()),
            (true, Some(_)) => Ok(self.snapshot()?.tools().to_vec()),
            (true, None) => Ok(self.source.interface()?.tools),
        };
        match self.snapshot.get() {
            Some(_) => Ok(self.snapshot()?.tools()),
            None => self.tools.get_or_init(read).as_deref().map_err(Clone::clone),
        }
    }

    /// The files and folders whose change would make what was read so far stale. None if a look cannot tell.
    pub(super) fn read_so_far(&self) -> Option<Vec<PathBuf>> {
        let Some(folder) = self.source.on_disk() else { return Some(Vec::new()) };
        Some(match self.snapshot.get() {
            None if self.tools.get().is_some_and(|tools| !matches!(tools.as_deref(), Ok([]))) => {
                vec![folder.join(Interface::MANIFEST), folder.join(Interface::TOOLS)]
            }
            None => Vec::new(),
            Some(snapshot) => {
                let paths =
                    snapshot.as_ref().ok()?.files().flat_map(|(path, _)| std::path::Path::new(&**path).ancestors());
                paths.collect::<std::collections::BTreeSet<_>>().into_iter().map(|path| folder.join(path)).collect()
            }
        })
    }
}
