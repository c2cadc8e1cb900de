//! One run of a native cell, from the side of the call that waits for it.

use std::{ffi::CString, io, os::unix::net::UnixStream, sync::Arc};

use tokio::sync::oneshot;

use crate::{
    Call, Cause, CellKind, Error, Result,
    base::disk,
    broker::{
        files::{FileKind, Files, Found, NativeView, PrivateHome},
        http::Client,
        machine::Bind,
    },
    engine::Launch,
    native::{
        NativeProgram, environment,
        linux::{
            bubblewrap,
            fate::{Fate, StopWhenDropped},
            filter,
            keeper::Keeper,
            net::{Authority, Proxy, Wiring},
            start::Plan,
            streams::Streams,
        },
        own_files::OwnFiles,
        program::cannot_be_made,
    },
};

/// Linux takes no argument of 128 KiB.
const LONGEST_CODE: usize = 100_000;

pub(in crate::native) async fn run(program: &NativeProgram, call: &Call, mut launch: Launch) -> Result<i32> {
    let no_resources =
        |error: io::Error| Error::limit(Cause::Handles, format!("the host cannot start a cell: {error}"));
    call.trail().cell = Some(CellKind::Native);
    let (authority, binds) = (Arc::new(Authority::default()), program.machine.binds());
    let mut files = view(program, call, &mut launch, &authority, &binds);
    let cwd = files.cwd().to_owned();
    if !matches!(files.find_in_reach(&cwd), Ok(Ok(Found::Is { stat, .. })) if stat.kind == FileKind::Folder) {
        return Err(Error::invalid(Cause::Path, format!("the working directory {cwd} is not a folder in the cell")));
    }

    let (mut streams, standard) = Streams::new(&launch.channels).map_err(no_resources)?;
    let has_input = streams.has_input() || launch.streams.is_some();
    let standard = launch.streams.take().unwrap_or(standard);
    let (line, cells_line) = UnixStream::pair().map_err(no_resources)?;
    let wiring = Wiring::for_call(call);
    let mut plan = plan(program, call, &launch, &cwd, &binds, has_input)?;
    let own = [cells_line.try_clone().map_err(no_resources)?.into(), cells_line.into()];
    plan.descriptors.splice(0..0, standard.into_iter().chain(own));
    plan.sockets = wiring.socket_kinds();

    let fate = Fate::new(call, line, files.stop_guard());
    let _stop = StopWhenDropped(fate.clone());
    let ((ready, is_ready), (ended, mut has_ended)) = (oneshot::channel(), oneshot::channel());
    let keeper = Keeper {
        call: call.clone(),
        fate: fate.clone(),
        wiring,
        ready: Some(ready),
        _counted: program.host.cells.subscribe(),
    };
    std::thread::Builder::new()
        .name("cell keeper".into())
        .spawn(|| keeper.keep(plan, files, ended))
        .map_err(no_resources)?;

    // Even for a cell that has ended already: what it tried meanwhile is still to be put on record.
    let client = || Client::new(call, &program.host.network);
    let started = is_ready.await.ok().map(|sockets| Proxy::start(sockets, call, client(), authority, &fate));
    let proxy = started.and_then(|started| started.map_err(|error| fate.fail(no_resources(error))).ok());
    let carry = async {
        if proxy.is_some() {
            fate.fail(streams.carry(call).await);
        }
    };
    let ended = tokio::select! {
        biased;
        () = carry => (&mut has_ended).await,
        ended = &mut has_ended => ended,
    };
    drop(proxy);
    match ended.unwrap_or_else(|_| Err(Error::failed(Cause::Host, "the cell's thread ended without an answer"))) {
        Ok(Some(exit_code)) => streams.carry_the_rest(call).await.map(|()| exit_code),
        Ok(None) => Err(bubblewrap::failure(&streams.complaint())),
        Err(error) => {
            let _ = streams.carry_the_rest(call).await;
            Err(error)
        }
    }
}

fn view(
    program: &NativeProgram,
    call: &Call,
    launch: &mut Launch,
    authority: &Arc<Authority>,
    binds: &[Bind],
) -> Files {
    let authority = authority.clone();
    let mut own_files = OwnFiles::new(program, call, move || authority.certificate());
    move_long_code(&mut launch.args, &mut own_files);
    let from_broker = binds.iter().filter(|bind| matches!(bind, Bind::Broker(_))).map(Bind::folder);
    let view = NativeView {
        machine: program.machine.clone(),
        home: program.home.as_ref().map(|(owner, key)| PrivateHome::new(call, owner, *key)),
        made_up: own_files.0,
        workshop: program.workshop.as_deref().map(|folder| disk::resolve(folder).to_string_lossy().into()),
        mount_points: ["/proc", "/dev"].into_iter().chain(from_broker).map(String::from).collect(),
    };
    Files::for_native_cell(call, launch.cwd.take(), program.packages.mounts(), view)
}

fn move_long_code(words: &mut [String], own_files: &mut OwnFiles) {
    let (code, from_file) = match words {
        [bash, flag, _, code, ..] if bash == "bash" && flag == "-c" => (code, r#"eval "$(</skillcell/code)""#),
        [python, flag, code, ..] if python == "python3" && flag == "-c" => {
            (code, "exec(open('/skillcell/code').read())")
        }
        _ => return,
    };
    if code.len() > LONGEST_CODE {
        own_files.add("/skillcell/code", std::mem::replace(code, from_file.into()));
    }
}

/// Bubblewrap has the line to the host as 3 and 4, its options as 5 and the filter as 6.
fn plan(
    program: &NativeProgram,
    call: &Call,
    launch: &Launch,
    cwd: &str,
    binds: &[Bind],
    has_input: bool,
) -> Result<Plan> {
    let bubblewrap = bubblewrap::find(&program.machine)?;
    let root = call.caller().home.cache.join("cell-root");
    disk::make_private_dir(&root)?;
    let root = disk::resolve(&root).to_string_lossy().into_owned();

    // In a file, since anyone on the machine can read a process's arguments.
    let mut options = bubblewrap::options(&root, binds, &program.packages.mounts(), call.grant().limits().memory.0);
    let fixed = ["--as-pid-1", "--info-fd", "4", "--seccomp", "6", "--chdir", cwd];
    options.extend(fixed.map(String::from));
    for (name, value) in environment::of(program, call, launch) {
        options.extend(["--setenv".into(), name, value]);
    }
    let options: Vec<u8> = terminated(options)?.into_iter().flat_map(CString::into_bytes_with_nul).collect();

    // The cell's own `/dev/null`, since a descriptor from outside would let root change the machine's.
    let script = format!("{}{}", if has_input { "" } else { "exec </dev/null\n" }, include_str!("../in_cell/first.sh"));
    // Each link and each miss along `PATH` would be a request to the broker.
    let (shell, mut words) = (disk::resolve("/bin".as_ref()).join("sh"), launch.args.clone());
    if let Some(bash) = words.first().filter(|name| *name == "bash").and_then(|name| program.machine.find(name)) {
        words[0] = bash.to_string_lossy().into();
    }
    let first = [&bubblewrap.to_string_lossy(), "--args", "5", "--", &shell.to_string_lossy(), "-c", &script, "sh"];
    let to_read = |bytes: &[u8]| bubblewrap::to_read(bytes).map_err(|error| cannot_be_made(&error.to_string()));
    Ok(Plan {
        words: terminated(first.into_iter().map(String::from).chain(words))?,
        mount_point: terminated([root])?.remove(0),
        descriptors: vec![to_read(&options)?, to_read(&filter::program())?],
        sockets: Vec::new(),
        limits: Vec::new(),
        cgroups: Vec::new(),
    })
}

fn terminated(words: impl IntoIterator<Item = String>) -> Result<Vec<CString>> {
    let has_nul =
        |_| Error::invalid(Cause::Input, "an argument, a variable or the working directory holds a NUL character");
    words.into_iter().map(|word| CString::new(word).map_err(has_nul)).collect()
}
