//! The native cells of upstream servers that have a `grant`.

use std::{sync::Arc, time::Instant};

use crate::{
    Call, CallOptions, Digest, Error, Host, Result, broker::machine::Machine, native::NativeProgram,
    upstream::WantedCell,
};

impl Host {
    pub(super) fn offer_cells_to_servers(&self) {
        let parts = Arc::downgrade(&self.0);
        let make = move |wanted: WantedCell<'_>| {
            Self(parts.upgrade().ok_or_else(|| Error::unreachable("the host has ended"))?).cell_for(wanted)
        };
        let _ = self.0.runtime.upstreams.cells.set(Box::new(make));
    }

    /// It is shared by all sessions, as the server is, and so is a session of its own.
    fn cell_for(&self, WantedCell { server, grant, programs }: WantedCell<'_>) -> Result<(Call, NativeProgram)> {
        let (view, caller) = self.session(format!("server {server}")).as_caller(CallOptions::default())?;
        let grant = view.world.authority()?.server_grant(server, &grant)?;
        let host = self.0.runtime.native.clone();
        let mut machine = Machine::with_trusted_programs(&host.surroundings, &grant);
        programs.inspect(|folder| _ = machine.add_installation(folder));
        let program = NativeProgram {
            machine: machine.into(),
            host,
            packages: Default::default(),
            // No skill can have this name.
            home: Some((format!("server_{server}"), Digest::of(format!("{:?}", grant.summary().given())))),
            imports_from_cwd: true,
            workshop: None,
        };
        let deadline = Instant::now() + grant.limits().time.0;
        Ok((caller.below(server.into(), None, grant, deadline), program))
    }
}
