//! One fresh instance for one call.

use std::sync::Arc;

use wasmtime::{
    Store, UpdateDeadline,
    component::{ComponentNamedList, Lift, Lower, ResourceTable},
};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView, p2::bindings::cli::environment};

use wasmtime_wasi_http::{WasiHttpCtxView, WasiHttpView};

use crate::{
    Call, Result,
    broker::{
        self,
        files::{Files, Mount},
        http::Client,
    },
    engine::Launch,
    sandbox::{Export, Sandbox, failure, http::Http, memory::Memory, program::Program, python::Posix, schedule},
    tools::{Charge, Quantity},
};

/// A file takes a descriptor, up to two streams and a pollable.
const ENTRIES_PER_HANDLE: u64 = 4;

pub(super) struct Cell {
    pub call: Call,
    pub sandbox: Arc<Sandbox>,
    pub table: ResourceTable,
    pub launch: Launch,
    pub files: Files,
    /// The path and the inode that the guest was last told of.
    pub last_seen: Option<(String, u64)>,
    /// For the Python engine alone.
    pub posix: Option<Posix>,
    http: Http,
    memory: Memory,
    /// For clocks and randomness. Most calls use neither.
    wasi: Option<Box<WasiCtx>>,
}

/// Whose code a cell runs.
pub(super) enum Guest {
    Skills,
    Python { mounts: Vec<Mount> },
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
        let (linked, slot) = self.room_for(program)?;
        let (pre, export) = (linked.pre.clone(), linked.export(export)?);
        // Fields are dropped in order: the slot and the clock are let go only once the store is gone.
        let mut held = (self.store(pre.engine(), guest, call, launch), slot, self.clock.start()?);
        let _if_abandoned = held.0.data().files.stop_guard();
        schedule::run(Box::pin(async move {
            let held = &mut held;
            let store = &mut held.0;
            let run = async {
                let instance = pre.instantiate_async(&mut *store).await?;
                let function =
                    instance.get_typed_func::<P, R>(&mut *store, export).map_err(failure::wrong_signature)?;
                function.call_async(&mut *store, params).await
            };
            let ended = match run.await {
                Ok(results) => Ended::Returned(results),
                Err(trap) => Ended::Exited(failure::from_trap(trap, store.data())?),
            };
            store.data().files.finish();
            Ok(ended)
        }))
        .await
    }

    fn store(
        self: &Arc<Self>,
        engine: &wasmtime::Engine,
        guest: Guest,
        call: &Call,
        mut launch: Launch,
    ) -> Store<Cell> {
        let limits = call.grant().limits();
        let entries = limits.handles.saturating_mul(ENTRIES_PER_HANDLE).saturating_add(16) as usize;
        let mut table = ResourceTable::new();
        table.set_max_capacity(entries);
        let (mounts, posix) = match guest {
            Guest::Skills => (Vec::new(), None),
            Guest::Python { mounts } => (mounts, Some(Posix::default())),
        };
        let cell = Cell {
            call: call.clone(),
            sandbox: self.clone(),
            table,
            files: Files::new(call, launch.cwd.take(), mounts),
            launch,
            last_seen: None,
            posix,
            http: Http::new(Client::new(call, &self.config.network)),
            memory: Memory(Charge::new(call.meter(), Quantity::Memory)),
            wasi: None,
        };
        let mut store = Store::new(engine, cell);
        store.limiter_async(|cell| &mut cell.memory);
        store.set_max_component_handles(entries);
        store.set_hostcall_fuel(limits.output.0.max(limits.input.0).saturating_add(1 << 20) as usize);
        store.set_epoch_deadline(2);
        store.epoch_deadline_callback(|store| {
            store.data().call.check_time()?;
            Ok(UpdateDeadline::YieldCustom(4, Box::pin(schedule::give_way())))
        });
        store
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
        Ok(broker::environment(&self.call, &self.launch.env))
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
        self.files.stop();
    }
}
