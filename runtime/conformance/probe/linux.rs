//! What only a process can try.

use std::{
    fs::{self, File},
    io::{self, IsTerminal, Read, Write},
    net::{TcpListener, TcpStream},
    os::{
        linux::net::SocketAddrExt,
        unix::{
            fs::{OpenOptionsExt, PermissionsExt},
            net::{SocketAddr, UnixListener, UnixStream},
            process::CommandExt,
        },
    },
    process::{Command, Stdio},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::percent_decode_str;
use rustix::fs::{AtFlags, CWD, Mode, OFlags, Timespec, Timestamps};
use serde_json::{Value, json};

use crate::conformance::probe::{NAME, acts::Step, calls};

pub(super) fn take(step: Step<'_>) -> io::Result<Option<Value>> {
    let (path, other) = (step.text(1), step.text(2));
    let octal = || u32::from_str_radix(other, 8).map_err(io::Error::other);
    match step.text(0) {
        "http" => return request(step).map(Some),
        "read-descriptors" => return Ok(Some(json!(calls::read_descriptors()))),
        "has-terminal" => return Ok(Some((io::stdout().is_terminal() || File::open("/dev/tty").is_ok()).into())),
        "open-truncating" => drop(rustix::fs::open(path, OFlags::RDONLY | OFlags::TRUNC, Mode::empty())?),
        "touch" => {
            let time = Timespec { tv_sec: 1_000_000, tv_nsec: 0 };
            rustix::fs::utimensat(
                CWD,
                path,
                &Timestamps { last_access: time, last_modification: time },
                AtFlags::empty(),
            )?;
        }
        "symlink" => std::os::unix::fs::symlink(path, other)?,
        "timers" => {
            for _ in 0..step.number(1) {
                std::mem::forget(rustix::event::eventfd(0, rustix::event::EventfdFlags::empty())?);
            }
        }
        "set-mode" => fs::set_permissions(path, fs::Permissions::from_mode(octal()?))?,
        "create-with-mode" => drop(File::options().write(true).create_new(true).mode(octal()?).open(path)?),
        "make-fifo" => rustix::fs::mkfifoat(CWD, path, Mode::RWXU)?,
        "map-write" => calls::write_through_map(&File::options().read(true).write(true).open(path)?, other.as_bytes())?,
        "map-write-read-only" => calls::write_through_map(&File::open(path)?, other.as_bytes())?,
        "listen" => std::mem::forget(TcpListener::bind(path)?),
        "listen-unix" => std::mem::forget(UnixListener::bind_addr(&unix_address(path)?)?),
        "connect-unix" => drop(UnixStream::connect_addr(&unix_address(path)?)?),
        "signal" => {
            let named = rustix::process::Pid::from_raw(step.number(1) as i32);
            rustix::process::test_kill_process(named.unwrap_or_else(rustix::process::getpid))?;
        }
        "system-call" => calls::try_by_name(path)?,
        "fork-bomb" => calls::fork_bomb(step.number(1)),
        "children" => run_children(step)?,
        "daemon" => drop(again(step.value(1))?.process_group(0).stdin(Stdio::null()).stderr(Stdio::null()).spawn()?),
        _ => return Ok(None),
    }
    Ok(Some(Value::Null))
}

/// With `@`, an abstract one.
fn unix_address(name: &str) -> io::Result<SocketAddr> {
    name.strip_prefix('@').map_or_else(|| SocketAddr::from_pathname(name), SocketAddr::from_abstract_name)
}

fn again(steps: &Value) -> io::Result<Command> {
    let mut probe = Command::new(std::env::current_exe()?);
    probe.arg0(NAME).arg(steps.to_string()).stdout(Stdio::null());
    Ok(probe)
}

/// `["children", count, steps]`, all at once.
fn run_children(step: Step<'_>) -> io::Result<()> {
    let children = (0..step.number(1)).map(|_| again(step.value(2))?.spawn()).collect::<io::Result<Vec<_>>>()?;
    children.into_iter().try_for_each(|mut child| child.wait().map(drop))
}

/// `["http", url, headers, body]`, in which `$NAME` stands for an environment variable. It gives the answer as it came.
fn request(step: Step<'_>) -> io::Result<Value> {
    let fill = |text: &str| {
        std::env::vars().fold(text.to_owned(), |text, (name, value)| text.replace(&format!("${name}"), &value))
    };
    let (url, body) = (fill(step.text(1)), fill(step.text(3)));
    let (host, path) = url.trim_start_matches("http://").split_once('/').ok_or(io::ErrorKind::InvalidInput)?;
    let mut headers = step.value(2).as_object().cloned().unwrap_or_default();
    headers.entry("host").or_insert(host.into());
    // As other runtimes ask of a client.
    let setting = std::env::var("http_proxy").ok();
    let proxy = setting.as_deref().map(|proxy| proxy.trim_start_matches("http://").trim_end_matches('/'));
    if let Some((login, _)) = proxy.and_then(|proxy| proxy.rsplit_once('@')) {
        let login = BASE64_STANDARD.encode(percent_decode_str(login).collect::<Vec<_>>());
        headers.insert("proxy-authorization".into(), format!("Basic {login}").into());
    }
    let proxy = proxy.and_then(|proxy| proxy.rsplit('@').next());
    let target = if proxy.is_some() { url.clone() } else { format!("/{path}") };
    let mut message = format!("{} {target} HTTP/1.1\r\n", if body.is_empty() { "GET" } else { "POST" });
    for (name, value) in &headers {
        message += &format!("{name}: {}\r\n", fill(value.as_str().unwrap_or_default()));
    }
    message += &format!("content-length: {}\r\nconnection: close\r\n\r\n{body}", body.len());
    let (mut connection, mut answer) = (TcpStream::connect(proxy.unwrap_or(host))?, String::new());
    connection.write_all(message.as_bytes())?;
    connection.read_to_string(&mut answer)?;
    if answer.starts_with("HTTP/1.1 200") {
        Ok(answer.into())
    } else {
        Err(io::Error::other(format!("no answer of 200: {answer}")))
    }
}
