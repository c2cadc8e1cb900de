//! From a component's bytes to something that cells can be made of, once for each digest.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use parking_lot::Mutex;
use wasmtime::{
    Engine,
    component::{Component, ComponentExportIndex, InstancePre},
};

use crate::{
    Cause, Digest, Error, Result, Snapshot,
    broker::http::Network,
    sandbox::{
        ahead::{Ahead, Room},
        cell::Code,
        compiled::Compiled,
        compiler,
        engine::{self, Pool},
        link,
        pools::{self, MAX_POOLS, Pools},
        python::Python,
        schedule::Clock,
        seat::Seat,
        shell::Shell,
    },
};

/// Past this many, programs that no tool holds are forgotten.
const MAX_PROGRAMS: usize = 256;
/// Of a program that is copied for each pool. The copy is made on a caller's thread.
const MAX_COPIED: usize = 4 << 20;

pub(crate) struct SandboxConfig {
    pub cache: PathBuf,
    /// Where the Python engine lies.
    pub store: PathBuf,
    /// The program that compiles, if not this process's executable.
    pub compiler: Option<PathBuf>,
    /// A pool costs a millisecond to set up and saves on every call.
    pub pooled: bool,
    pub network: Arc<Network>,
}

type Loading = Shared<BoxFuture<'static, Result<Arc<Program>>>>;

/// What all sessions share. Nothing in it is made before it is needed.
pub(crate) struct Sandbox {
    pub(super) config: SandboxConfig,
    pub(super) clock: Arc<Clock>,
    pub(super) ahead: Ahead,
    pub(super) python: Python,
    pub(super) shell: Shell,
    pools: Pools,
    on_demand: OnceLock<Result<Engine>>,
    programs: Mutex<HashMap<Digest, Loading>>,
    compiling: tokio::sync::Semaphore,
}

/// A function that a cell is made to call.
#[derive(Clone, Copy)]
pub(crate) enum Export {
    Call,
    Describe,
    Run,
    RunPython,
    CompilePython,
}

const EXPORTS: [(&str, &str); 5] = [
    (link::TOOLS, "call"),
    (link::TOOLS, "describe"),
    ("wasi:cli/run@0.2.0", "run"),
    ("skillcell:python/runner", "run"),
    ("skillcell:python/runner", "compile"),
];

pub(crate) struct Program {
    first: Linked,
    /// The main pool, if `first` is for it.
    pool: Option<Arc<Pool>>,
    /// The same program for each other pool,
    copies: [OnceLock<Result<Linked>>; MAX_POOLS],
    /// and for when the pools are full.
    spare: OnceLock<Result<Linked>>,
}

pub(super) struct Linked {
    pub pre: InstancePre<Seat>,
    exports: [Option<ComponentExportIndex>; 5],
}

impl Sandbox {
    pub fn new(config: SandboxConfig) -> Arc<Self> {
        Arc::new(Self {
            config,
            clock: Default::default(),
            ahead: Default::default(),
            python: Default::default(),
            shell: Default::default(),
            pools: Default::default(),
            on_demand: Default::default(),
            programs: Default::default(),
            compiling: tokio::sync::Semaphore::new(2),
        })
    }

    /// The program of one of a bundle's files, which must have this export.
    pub async fn bundled_program(
        self: &Arc<Self>,
        skill: &Arc<Snapshot>,
        file: &str,
        export: Export,
    ) -> Result<Arc<Program>> {
        let (path, found) = skill.find(file)?;
        let (bundle, path) = (skill.clone(), path.clone());
        let program = self.program(found.digest(), move || Ok(bundle.find(&path)?.1.bytes().to_vec())).await;
        program
            .and_then(|program| program.first.export(export).map(drop).map(|()| program))
            .map_err(|error| error.at(skill.place_of(file)))
    }

    pub(super) async fn program(
        self: &Arc<Self>,
        digest: Digest,
        wasm: impl FnOnce() -> Result<Vec<u8>> + Send + 'static,
    ) -> Result<Arc<Program>> {
        let loading = {
            let mut programs = self.programs.lock();
            if programs.len() >= MAX_PROGRAMS {
                programs.retain(|_, loading| {
                    loading
                        .peek()
                        .is_none_or(|ended| ended.as_ref().is_ok_and(|program| Arc::strong_count(program) > 1))
                });
            }
            // A task of its own, so that a caller who gives up does not leave it half done for the next.
            let load =
                || tokio::spawn(self.clone().load(digest, wasm)).map(|ended| ended.map_err(broken)?).boxed().shared();
            programs.entry(digest).or_insert_with(load).clone()
        };
        // Only a verdict on the component itself holds for good.
        loading.await.inspect_err(|error| {
            _ = (error.kind == crate::ErrorKind::Failed).then(|| self.programs.lock().remove(&digest))
        })
    }

    async fn load(self: Arc<Self>, digest: Digest, wasm: impl FnOnce() -> Result<Vec<u8>>) -> Result<Arc<Program>> {
        let cache = crate::state::Cache::new(self.config.cache.join("compiled"), 2 << 30);
        let name = Compiled::name(self.pool().map_or_else(|| self.on_demand(), |pool| Ok(&pool.engine))?, digest);
        // A cached file that does not load, as a truncated one does not, is made again.
        let (component, pool) = match cache.get(&name).and_then(|path| self.place(&Compiled::Cached(path)).ok()) {
            Some(placed) => placed,
            None => {
                let _turn = self.compiling.acquire().await;
                let compiled = compiler::compile(wasm()?, self.config.compiler.as_deref()).await?;
                let keep = move || cache.put(&name, &compiled).map_or(Compiled::Fresh(compiled), Compiled::Cached);
                self.place(&tokio::task::spawn_blocking(keep).await.map_err(broken)?)?
            }
        };
        let first = Linked::new(&component)?;
        Ok(Arc::new(Program { first, pool, copies: Default::default(), spare: OnceLock::new() }))
    }

    /// Load it for the pool if it fits a slot.
    fn place(&self, compiled: &Compiled) -> Result<(Component, Option<Arc<Pool>>)> {
        match self.pool().and_then(|pool| Some((compiled.load(&pool.engine).ok()?, Some(pool.clone())))) {
            Some(pooled) => Ok(pooled),
            None => Ok((compiled.load(self.on_demand()?).map_err(broken)?, None)),
        }
    }

    fn pool(&self) -> Option<&Arc<Pool>> {
        self.config.pooled.then(|| self.pools.get(pools::MAIN, &self.clock))?
    }

    fn on_demand(&self) -> Result<&Engine> {
        let make = || engine::on_demand().inspect(|engine| self.clock.drive(engine)).map_err(broken);
        self.on_demand.get_or_init(make).as_ref().map_err(Clone::clone)
    }

    /// Where the next cell of this program goes. A full pool makes no call wait.
    pub(super) fn room_for<'a>(&self, program: &'a Program, code: Code) -> Result<(&'a Linked, Room)> {
        let empty = |linked: &'a Linked, slot| {
            (linked, Room { store: Seat::in_new_store(linked.pre.engine()), slot, instance: None })
        };
        let Some(main) = &program.pool else { return Ok(empty(&program.first, None)) };
        let own = self.in_pool_of_thread(program, code);
        for (linked, pool) in own.into_iter().chain([(&program.first, main)]) {
            if let Some(room) = self.ahead.take(&linked.pre, code) {
                return Ok((linked, room));
            }
            if let Some(slot) = pool.take() {
                return Ok(empty(linked, Some(slot)));
            }
        }
        let spare = program.spare.get_or_init(|| program.first.copy_for(self.on_demand()?));
        Ok(empty(spare.as_ref().map_err(Clone::clone)?, None))
    }

    /// None if that is the main pool, or the program has no copy there.
    fn in_pool_of_thread<'a>(&self, program: &'a Program, code: Code) -> Option<(&'a Linked, &Arc<Pool>)> {
        let image = program.first.pre.component().image_range();
        let is_copied = code == Code::Skill && image.end.addr() - image.start.addr() <= MAX_COPIED;
        let number = is_copied.then(pools::of_this_thread).filter(|number| *number != pools::MAIN)?;
        let pool = self.pools.get(number, &self.clock)?;
        let copy = program.copies[number].get_or_init(|| program.first.copy_for(&pool.engine));
        Some((copy.as_ref().ok()?, pool))
    }

    /// For a server that has just sent an answer.
    pub fn use_pause(&self) {
        self.ahead.tend();
    }

    /// Wait until the cells of calls that were given up have stopped and cleaned up.
    pub async fn settle(&self) {
        while self.clock.is_busy() {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }
}

impl Linked {
    fn new(component: &Component) -> Result<Self> {
        let find = |(interface, function): (&str, &str)| {
            component.get_export_index(Some(&component.get_export_index(None, interface)?), function)
        };
        Ok(Self { pre: link::link(component)?, exports: EXPORTS.map(find) })
    }

    fn copy_for(&self, engine: &Engine) -> Result<Self> {
        let compiled = Compiled::Fresh(self.pre.component().serialize().map_err(broken)?);
        Self::new(&compiled.load(engine).map_err(broken)?)
    }

    pub fn export(&self, export: Export) -> Result<ComponentExportIndex> {
        self.exports[export as usize]
            .ok_or_else(|| link::missing_export(self.pre.component(), EXPORTS[export as usize].0))
    }
}

fn broken(error: impl std::fmt::Display) -> Error {
    Error::failed(Cause::Engine, format!("the WebAssembly engine failed: {error:#}"))
}
