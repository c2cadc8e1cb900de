//! The interfaces that a cell offers. Each is linked only for a component that imports it.

use wasmtime::component::{Component, HasSelf, InstancePre, Linker, Resource, ResourceTable};
use wasmtime_wasi::{
    cli::{WasiCli, WasiCliView},
    clocks::{WasiClocks, WasiClocksView},
    p2::{
        Network, TcpSocket, UdpSocket,
        bindings::{
            cli, clocks, random,
            sockets::{
                self,
                ip_name_lookup::ResolveAddressStream,
                network::{ErrorCode, IpAddressFamily},
            },
        },
    },
    random::{WasiRandom, WasiRandomView},
    sockets::{WasiSockets, WasiSocketsView},
};
use wasmtime_wasi_http::{WasiHttp, WasiHttpView, p2::bindings::http};
use wasmtime_wasi_io::bindings::wasi::io;

use crate::{
    Cause, Error, Remedy, Result,
    policy::{Act, Refusal},
    sandbox::{cell::Cell, files, guest_host, posix, python, seat::Seat},
};

pub(super) const TOOLS: &str = "skillcell:skill/tools@0.1.0";
/// These ship with the runtime, and so have no version.
const OF_ENGINES: [&str; 4] = [python::LOADER, python::SLATE, posix::SYSTEM, posix::PROCESSES];

type Own = HasSelf<Cell>;
type Table = HasSelf<ResourceTable>;

pub(super) fn link(component: &Component) -> Result<InstancePre<Seat>> {
    let engine = component.engine();
    let mut linker = Linker::new(engine);
    linker.allow_shadowing(true);
    let mismatch = |error| {
        Error::invalid(Cause::Component, format!("{error:#}"))
            .remedy(Remedy::Build, |how| format!("build it against the WIT of this skillcell, with {how}"))
    };
    for (import, _) in component.component_type().imports(engine) {
        let (name, version) = import.split_once('@').unwrap_or((import, ""));
        let offered = if name.starts_with("wasi:") { "0.2." } else { "0.1." };
        let added = add(&mut linker, name).ok_or_else(|| {
            Error::invalid(Cause::Component, format!("it imports `{import}`, which a cell does not offer"))
                .hint("use only WASI 0.2 and `skillcell:skill/host@0.1.0`")
        })?;
        if !version.starts_with(offered) && !OF_ENGINES.contains(&name) {
            return Err(Error::invalid(
                Cause::Component,
                format!("it imports `{import}`, and a cell offers version {offered}x"),
            )
            .remedy(Remedy::Build, |how| format!("build it against that version, with {how}")));
        }
        added.map_err(mismatch)?;
    }
    linker.instantiate_pre(component).map_err(mismatch)
}

pub(super) fn missing_export(component: &Component, wanted: &str) -> Error {
    let kind = component.component_type();
    let exports: Vec<_> = kind.exports(component.engine()).take(5).map(|(name, _)| format!("`{name}`")).collect();
    let exports = if exports.is_empty() { "nothing".into() } else { exports.join(", ") };
    let error = Error::invalid(Cause::Component, format!("it exports {exports}, and not `{wanted}`"));
    match wanted {
        TOOLS => error
            .remedy(Remedy::Build, |how| format!("build it with {how}; a plain command runs with {}", Remedy::Exec)),
        _ => {
            error.remedy(Remedy::Call, |how| format!("`exec` runs plain commands; a component's tools run with {how}"))
        }
    }
}

fn add(l: &mut Linker<Seat>, interface: &str) -> Option<wasmtime::Result<()>> {
    Some(match interface {
        "skillcell:skill/types" => Ok(()),
        "skillcell:skill/host" => guest_host::add_to_linker::<_, Own>(l, |seat| seat),
        python::LOADER => python::add_loader(l),
        python::SLATE => python::add_slate(l),
        posix::SYSTEM => posix::add_system::<_, Own>(l, |seat| seat),
        posix::PROCESSES => posix::add_processes::<_, Own>(l, |seat| seat),
        "wasi:filesystem/types" => files::types::add_to_linker::<_, Own>(l, |seat| seat),
        "wasi:filesystem/preopens" => files::preopens::add_to_linker::<_, Own>(l, |seat| seat),
        "wasi:cli/environment" => cli::environment::add_to_linker::<_, Own>(l, |seat| seat),
        "wasi:cli/stdin" => cli::stdin::add_to_linker::<_, Own>(l, |seat| seat),
        "wasi:cli/stdout" => cli::stdout::add_to_linker::<_, Own>(l, |seat| seat),
        "wasi:cli/stderr" => cli::stderr::add_to_linker::<_, Own>(l, |seat| seat),
        "wasi:cli/exit" => cli::exit::add_to_linker::<_, WasiCli>(l, |seat| seat.cli()),
        "wasi:cli/terminal-input" => cli::terminal_input::add_to_linker::<_, WasiCli>(l, |seat| seat.cli()),
        "wasi:cli/terminal-output" => cli::terminal_output::add_to_linker::<_, WasiCli>(l, |seat| seat.cli()),
        "wasi:cli/terminal-stdin" => cli::terminal_stdin::add_to_linker::<_, WasiCli>(l, |seat| seat.cli()),
        "wasi:cli/terminal-stdout" => cli::terminal_stdout::add_to_linker::<_, WasiCli>(l, |seat| seat.cli()),
        "wasi:cli/terminal-stderr" => cli::terminal_stderr::add_to_linker::<_, WasiCli>(l, |seat| seat.cli()),
        "wasi:io/error" => io::error::add_to_linker::<_, Table>(l, |seat| &mut seat.table),
        "wasi:io/poll" => io::poll::add_to_linker::<_, Table>(l, |seat| &mut seat.table),
        "wasi:io/streams" => io::streams::add_to_linker::<_, Table>(l, |seat| &mut seat.table),
        "wasi:clocks/wall-clock" => clocks::wall_clock::add_to_linker::<_, WasiClocks>(l, |seat| seat.clocks()),
        "wasi:clocks/monotonic-clock" => {
            clocks::monotonic_clock::add_to_linker::<_, WasiClocks>(l, |seat| seat.clocks())
        }
        "wasi:random/random" => random::random::add_to_linker::<_, WasiRandom>(l, |seat| seat.random()),
        "wasi:random/insecure" => random::insecure::add_to_linker::<_, WasiRandom>(l, |seat| seat.random()),
        "wasi:random/insecure-seed" => random::insecure_seed::add_to_linker::<_, WasiRandom>(l, |seat| seat.random()),
        "wasi:http/types" => http::types::add_to_linker::<_, WasiHttp>(l, &Default::default(), |seat| seat.http()),
        "wasi:http/outgoing-handler" => http::outgoing_handler::add_to_linker::<_, WasiHttp>(l, |seat| seat.http()),
        // Standard libraries import sockets whether or not they use them. Nothing here can make one.
        "wasi:sockets/network" => {
            sockets::network::add_to_linker::<_, WasiSockets>(l, &Default::default(), |seat| seat.sockets())
        }
        "wasi:sockets/instance-network" => {
            sockets::instance_network::add_to_linker::<_, WasiSockets>(l, |seat| seat.sockets())
        }
        "wasi:sockets/tcp" => sockets::tcp::add_to_linker::<_, WasiSockets>(l, |seat| seat.sockets()),
        "wasi:sockets/udp" => sockets::udp::add_to_linker::<_, WasiSockets>(l, |seat| seat.sockets()),
        "wasi:sockets/tcp-create-socket" => {
            refuse::<(IpAddressFamily,), TcpSocket>(l, interface, "create-tcp-socket", Act::new("open", "a TCP socket"))
        }
        "wasi:sockets/udp-create-socket" => {
            refuse::<(IpAddressFamily,), UdpSocket>(l, interface, "create-udp-socket", Act::new("open", "a UDP socket"))
        }
        "wasi:sockets/ip-name-lookup" => {
            sockets::ip_name_lookup::add_to_linker::<_, WasiSockets>(l, |seat| seat.sockets()).and_then(|()| {
                refuse::<(Resource<Network>, String), ResolveAddressStream>(
                    l,
                    interface,
                    "resolve-addresses",
                    Act::new("look up", "a host's name"),
                )
            })
        }
        _ => return None,
    })
}

fn refuse<Params, Made: 'static>(
    linker: &mut Linker<Seat>,
    interface: &str,
    function: &str,
    act: Act<'static>,
) -> wasmtime::Result<()>
where
    Params: wasmtime::component::ComponentNamedList + wasmtime::component::Lift + 'static,
{
    linker.instance(&format!("{interface}@0.2.12"))?.func_wrap(function, move |store, _: Params| {
        store.data().call.refuse(
            Refusal::never("a cell has no sockets").instead("HTTP to granted hosts goes through `wasi:http`"),
            act,
        );
        Ok((Err::<Resource<Made>, _>(ErrorCode::AccessDenied),))
    })
}
