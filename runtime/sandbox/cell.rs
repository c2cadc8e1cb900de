//! One fresh instance for one call.

use std::sync::Arc;

use wasmtime::{
    Store,
    component::{ComponentNamedList, Lift, Lower, ResourceTable},
};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView, p2::bindings::cli::environment};

use wasmtime_wasi_http::{WasiHttpCtxView, WasiHttpView};

use crate::{
    Call, CellKind, Error, Result,
    broker::{
        files::{Files, Mount, Stat},
        http::Client,
    },
    engine::{Channels, Launch},
    sandbox::{
        Export, Sandbox,
        ahead::Room,
        failure::{self, Trapped},
        http::Http,
        posix::Posix,
        program::Program,
        schedule,
        seat::Seat,
    },
};

/// A file takes a descriptor, up to two streams and a pollable.
const ENTRIES_PER_HANDLE: u64 = 4;
/// What a shell shows for a program that aborts.
const ABORTED: i32 = 134;

pub(super) struct Cell {
    pub call: Call,
    pub sandbox: Arc<Sandbox>,
    pub table: ResourceTable,
    pub files: Files,
    /// The path and the inode that the guest was last told of.
    pub last_seen: Option<(String, u64)>,
    /// How often the guest has called the host.
    pub calls: u64,
    /// A libc asks for a path's inode and then for the rest. This is that path, the call, and all that was found.
    pub last_looked_up: Option<(String, u64, Stat)>,
    /// For our own engines alone.
    pub posix: Option<Posix>,
    http: Http,
    /// For clocks and randomness. Most calls use neither.
    wasi: Option<Box<WasiCtx>>,
    /// Last, so that a parent learns of this program's end only when all else of it has gone.
    pub launch: Launch,
}

/// Whose code a cell runs, and what that code is given.
pub(super) enum Guest {
    Skills,
    Engine { mounts: Vec<Mount> },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Code {
    Skill,
    Engine,
}

/// How a guest's function ended.
pub(super) enum Ended<R> {
    Returned(R),
    Exited(i32),
}

impl Sandbox {
    /// Call one export in a new cell.
    pub(super) async fn invoke<P, R>(
        self: &Arc<Self>,
        program: &Program,
        export: Export,
        guest: Guest,
        call: &Call,
        launch: Launch,
        params: P,
    ) -> Result<Ended<R>>
    where
        P: ComponentNamedList + Lower + Send + Sync + 'static,
        R: ComponentNamedList + Lift + Send + Sync + 'static,
    {
        let code = if matches!(guest, Guest::Skills) { Code::Skill } else { Code::Engine };
        let (linked, room) = self.room_for(program, code)?;
        let (pre, export) = (linked.pre.clone(), linked.export(export)?);
        // Fields are dropped in order: the clock is let go only once the cell is gone.
        let mut held = (room, self.clock.start()?);
        self.seat(&mut held.0.store, guest, call, launch)?;
        let (_if_abandoned, sandbox) = (held.0.store.data().files.stop_guard(), self.clone());
        schedule::run(Box::pin(async move {
            let mut held = held;
            let (Room { store, instance, .. }, mut is_repeatable) = (&mut held.0, false);
            let run = async {
                store.data().was_asked();
                let instance = match instance.take() {
                    Some(instance) => {
                        store.data_mut().memory.find_thread().await;
                        instance
                    }
                    None => pre.instantiate_async(&mut *store).await?,
                };
                is_repeatable = !store.data().was_asked();
                let function =
                    instance.get_typed_func::<P, R>(&mut *store, export).map_err(failure::wrong_signature)?;
                function.call_async(&mut *store, params).await
            };
            let ended = match run.await {
                Ok(results) => Ended::Returned(results),
                Err(trap) => Ended::Exited(store.data_mut().after_trap(trap).await?),
            };
            store.data_mut().finish().await;
            store.data_mut().leave();
            sandbox.ahead.wipe(held.0, Some(&pre).filter(|_| is_repeatable), code);
            Ok(ended)
        }))
        .await
    }

    fn seat(self: &Arc<Self>, store: &mut Store<Seat>, guest: Guest, call: &Call, mut launch: Launch) -> Result<()> {
        call.trail().cell = Some(CellKind::Wasm);
        let limits = call.grant().limits();
        let entries = limits.handles.saturating_mul(ENTRIES_PER_HANDLE).saturating_add(16) as usize;
        let mut table = ResourceTable::new();
        table.set_max_capacity(entries);
        let (mounts, posix) = match guest {
            Guest::Skills => (Vec::new(), None),
            Guest::Engine { mounts } => (mounts, Some(Posix::default())),
        };
        store.set_max_component_handles(entries);
        store.set_hostcall_fuel(limits.output.0.max(limits.input.0).saturating_add(1 << 20) as usize);
        store.set_epoch_deadline(2);
        let taken = store.data_mut().take(Cell {
            call: call.clone(),
            sandbox: self.clone(),
            table,
            files: Files::new(call, launch.cwd.take(), mounts, launch.files.take()),
            launch,
            last_seen: None,
            calls: 0,
            last_looked_up: None,
            posix,
            http: Http::new(Client::new(call, &self.config.network)),
            wasi: None,
        });
        taken.map_err(|error| store.data_mut().stop(error))
    }
}

impl Cell {
    /// The exit code, unless the whole call must end.
    async fn after_trap(&mut self, trap: wasmtime::Error) -> Result<i32> {
        let error = match failure::from_trap(trap, self) {
            Trapped::Exited(code) => return Ok(code),
            Trapped::Crashed(cause) if self.launch.is_child() => {
                if let Some(errors) = self.launch.channels.get(2) {
                    errors.tell(&self.call, format!("{}: crashed: {cause}\n", self.launch.args[0])).await;
                }
                return Ok(ABORTED);
            }
            Trapped::Crashed(cause) => failure::of_crash(self, cause),
            Trapped::Stopped(error) => error,
        };
        Err(self.stop(error))
    }

    /// Before its pipes close, which other programs would take for the end of their input.
    fn stop(&mut self, error: Error) -> Error {
        if let Some(process) = &self.launch.process {
            process.fail(error.clone());
        }
        self.files.stop();
        error
    }

    async fn finish(&mut self) {
        if let Some(process) = self.launch.process.as_ref().filter(|process| process.has_children()) {
            // They may be waiting for the end of a pipe that this program holds.
            self.table = ResourceTable::new();
            self.launch.channels = Channels::default();
            process.wait_for_children().await;
        }
        self.files.finish();
    }
}

impl WasiView for Cell {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let make = || {
            Box::new(
                WasiCtx::builder()
                    .allow_tcp(false)
                    .allow_udp(false)
                    .allow_ip_name_lookup(false)
                    .max_random_size(1 << 20)
                    .build(),
            )
        };
        WasiCtxView { ctx: self.wasi.get_or_insert_with(make), table: &mut self.table }
    }
}

impl WasiHttpView for Cell {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        self.http.view(&mut self.table)
    }
}

impl environment::Host for Cell {
    fn get_environment(&mut self) -> wasmtime::Result<Vec<(String, String)>> {
        Ok(self.launch.environment(&self.call))
    }

    fn get_arguments(&mut self) -> wasmtime::Result<Vec<String>> {
        Ok(self.launch.args.clone())
    }

    fn initial_cwd(&mut self) -> wasmtime::Result<Option<String>> {
        Ok(Some(self.files.cwd().into()))
    }
}

impl Drop for Cell {
    /// Before the table's handles close, and their locks go. After a run that ended by itself, there is nothing to do.
    fn drop(&mut self) {
        drop(self.files.stop_guard());
    }
}
