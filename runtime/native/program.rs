use std::{path::PathBuf, sync::Arc};

use futures::future::BoxFuture;
use tokio::sync::watch;

use crate::{
    Call, Cause, Digest, Error, Result,
    base::disk,
    broker::{
        files::Mount,
        http::Network,
        machine::{Machine, Surroundings},
    },
    engine::{Engine, Launch},
};

/// What all of a host's native cells share.
pub(crate) struct NativeHost {
    pub surroundings: Surroundings,
    pub(super) network: Arc<Network>,
    /// Each cell holds a receiver until the last of its processes and private files has gone.
    pub(super) cells: watch::Sender<()>,
}

/// The folders in the store that a skill's programs import from.
#[derive(Default)]
pub(crate) struct PackageFolders {
    pub python: Option<PathBuf>,
    pub built_in_python: Option<PathBuf>,
    pub node_modules: Option<PathBuf>,
    /// The Python that the compiled ones are for.
    pub interpreter: Option<PathBuf>,
}

/// The arguments of its launch start with the program's own name.
pub(crate) struct NativeProgram {
    pub host: Arc<NativeHost>,
    pub machine: Arc<Machine>,
    pub packages: PackageFolders,
    /// Its owner and a key. Cells that have both the same have the same private home.
    pub home: Option<(String, Digest)>,
    /// Whether `python3 -c` and `-m` import from the working directory.
    pub imports_from_cwd: bool,
    /// For packages' install scripts: a folder that is `/workshop` in the cell, and as free of rules as `/scratch`.
    pub workshop: Option<PathBuf>,
}

impl NativeHost {
    pub fn new(surroundings: Surroundings, network: Arc<Network>) -> Arc<Self> {
        Arc::new(Self { surroundings, network, cells: watch::Sender::new(()) })
    }

    /// Wait until the cells of calls that have ended are gone.
    pub async fn settle(&self) {
        self.cells.closed().await;
    }
}

impl NativeProgram {
    pub(super) fn python(&self) -> Option<PathBuf> {
        self.packages.interpreter.clone().or_else(|| self.machine.find("python3"))
    }
}

impl Engine for NativeProgram {
    fn run<'a>(&'a self, call: &'a Call, launch: Launch) -> BoxFuture<'a, Result<i32>> {
        Box::pin(super::system::run(self, call, launch))
    }
}

impl PackageFolders {
    /// Node looks for `node_modules` in each folder above a script, so every script finds the one at the root.
    pub(super) fn mounts(&self) -> Vec<Mount> {
        let places = [
            ("/skillcell/packages", &self.python),
            ("/skillcell/built-in", &self.built_in_python),
            ("/node_modules", &self.node_modules),
        ];
        let mount = |(in_cell, folder): (&str, &Option<PathBuf>)| {
            Some(Mount { in_cell: in_cell.into(), on_disk: disk::resolve(folder.as_ref()?).to_string_lossy().into() })
        };
        places.into_iter().filter_map(mount).collect()
    }
}

/// Nothing of the skill's has run.
pub(super) fn cannot_be_made(why: &str) -> Error {
    Error::failed(Cause::NoNative, format!("a native cell cannot be made here: {why}"))
}
