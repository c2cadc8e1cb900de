//! `skillcell:posix`: what our own engines need and WASI lacks. `posix.wit` describes it.

mod databases;
mod errors;
mod processes;
mod state;
mod system;

pub(super) use self::skillcell::posix::{
    processes::{HostChannel, add_to_linker as add_processes},
    system::add_to_linker as add_system,
};
pub(super) use processes::ChannelHandle;
pub(super) use state::Posix;

pub(crate) const WIT: &str = include_str!("posix.wit");
pub(super) const SYSTEM: &str = "skillcell:posix/system";
pub(super) const PROCESSES: &str = "skillcell:posix/processes";

wasmtime::component::bindgen!({
    path: "runtime/sandbox/posix/posix.wit",
    world: "guest",
    imports: {
        "skillcell:posix/processes.open": async | trappable,
        "skillcell:posix/processes.start": async | trappable,
        "skillcell:posix/processes.wait": async | trappable,
        "skillcell:posix/system.access": async | trappable,
        "skillcell:posix/system.set-mode": async | trappable,
        default: trappable,
    },
    with: {
        "skillcell:posix/processes.channel": processes::ChannelHandle,
        "skillcell:posix/processes.child": processes::ChildHandle,
    },
});
