//! The folder of a skill that is being written.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::{
    Error, Result, Snapshot, ToolDefinition,
    author::build,
    base::disk,
    bundle::{Interface, Source},
};

const MAX_COMPONENT: usize = 128 << 20;

pub(crate) struct Sources {
    folder: PathBuf,
    source: Source,
    /// The component's path in the bundle.
    component: String,
}

impl Sources {
    pub fn read(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().map_err(|error| Error::unreadable(folder, error))?;
        let source = Source::Disk(folder.clone());
        source.skill_file(|_, _| Ok(()))?;
        let component = source.manifest()?.component.map_or(Interface::COMPONENT.into(), |path| path.to_string());
        Ok(Self { folder, source, component })
    }

    /// With nothing to compile, the component that is there, if any.
    pub fn compile(&self) -> Result<Option<Vec<u8>>> {
        match build::compile(&self.folder)? {
            Some(component) => Ok(Some(component)),
            None => Ok(self.source.read(&self.component, MAX_COMPONENT as _)?.map(|bytes| bytes.to_vec())),
        }
    }

    pub fn component_place(&self) -> String {
        self.source.place(&self.component)
    }

    pub fn write(&self, component: &[u8], tools: &[ToolDefinition]) -> Result<()> {
        disk::write_atomic(&self.folder.join(&self.component), component)?;
        disk::write_atomic(&self.folder.join(Interface::TOOLS), format!("{:#}\n", json!({"tools": tools})).as_bytes())
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        Snapshot::read(&self.folder)
    }
}
