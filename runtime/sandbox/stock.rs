//! wasmtime-wasi as its documentation sets it up: preopens, store limits and an epoch deadline.
//! No skill ever runs here. It takes the conformance cases, to show that they can fail.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use wasmtime::{
    Config, Engine, Store, StoreLimits, StoreLimitsBuilder, Trap,
    component::{Component, Linker, ResourceTable},
};
use wasmtime_wasi::{
    FsPerms, I32Exit, WasiCtx, WasiCtxView, WasiView,
    p2::{
        bindings::sync,
        pipe::{MemoryInputPipe, MemoryOutputPipe},
    },
};

use crate::{Cause, Error, Result};

pub(crate) struct Command<'a> {
    pub component: &'a Path,
    pub args: &'a [String],
    pub env: &'a BTreeMap<String, String>,
    pub stdin: &'a str,
    /// On the host, in the guest, and whether it is writable.
    pub folders: Vec<(PathBuf, String, bool)>,
    pub time: Duration,
    pub memory: usize,
    pub output: usize,
}

pub(crate) struct Ran {
    pub ended: Result<i32>,
    pub output: [String; 2],
}

struct State(WasiCtx, ResourceTable, StoreLimits);

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.0, table: &mut self.1 }
    }
}

impl Command<'_> {
    pub fn run(&self) -> Ran {
        let pipes = [(); 2].map(|()| MemoryOutputPipe::new(self.output));
        let ended = self.attempt(&pipes).or_else(|trap| {
            let message = format!("{trap:#}");
            match (trap.downcast_ref::<I32Exit>(), trap.downcast_ref::<Trap>()) {
                (Some(exit), _) => Ok(exit.0),
                (_, Some(Trap::Interrupt | Trap::StackOverflow)) => Err(Error::limit(Cause::Limit, message)),
                _ if ["forcing trap", "exceeds", "beyond capacity"].iter().any(|words| message.contains(words)) => {
                    Err(Error::limit(Cause::Limit, message))
                }
                _ => Err(Error::failed(Cause::Trap, message)),
            }
        });
        Ran { ended, output: pipes.map(|pipe| String::from_utf8_lossy(&pipe.contents()).into()) }
    }

    fn attempt(&self, [stdout, stderr]: &[MemoryOutputPipe; 2]) -> wasmtime::Result<i32> {
        let engine = Engine::new(Config::new().epoch_interruption(true))?;
        let component = Component::from_file(&engine, self.component)?;
        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
        let mut wasi = WasiCtx::builder();
        wasi.args(self.args).envs(&self.env.iter().collect::<Vec<_>>());
        wasi.stdin(MemoryInputPipe::new(self.stdin.to_owned())).stdout(stdout.clone()).stderr(stderr.clone());
        // A preopen is a folder, so a single file cannot be granted.
        for (host, guest, writable) in self.folders.iter().filter(|(host, ..)| host.is_dir()) {
            wasi.preopened_dir(host, guest, if *writable { FsPerms::ReadWrite } else { FsPerms::ReadOnly })?;
        }
        let limits = StoreLimitsBuilder::new().memory_size(self.memory).trap_on_grow_failure(true).build();
        let mut store = Store::new(&engine, State(wasi.build(), ResourceTable::new(), limits));
        store.limiter(|state| &mut state.2);
        store.set_epoch_deadline(1);
        let time = self.time;
        std::thread::spawn(move || {
            std::thread::sleep(time);
            engine.increment_epoch();
        });
        Ok(sync::Command::instantiate(&mut store, &component, &linker)?
            .wasi_cli_run()
            .call_run(&mut store)?
            .is_err()
            .into())
    }
}
