//! What the probe can do in any kind of cell. `guest-skills/probe` builds this file for WebAssembly.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File, OpenOptions},
    hint::black_box,
    io::{self, Read, Seek, SeekFrom, Write},
    net::{TcpStream, ToSocketAddrs, UdpSocket},
    sync::atomic::{AtomicU64, Ordering},
    time::{Duration, Instant},
};

use serde_json::{Value, json};

/// A verb and its arguments.
#[derive(Clone, Copy)]
pub struct Step<'a>(pub &'a [Value]);

impl<'a> Step<'a> {
    pub fn value(self, index: usize) -> &'a Value {
        self.0.get(index).unwrap_or(&Value::Null)
    }

    pub fn text(self, index: usize) -> &'a str {
        self.value(index).as_str().unwrap_or_default()
    }

    pub fn number(self, index: usize) -> u64 {
        self.value(index).as_u64().unwrap_or_default()
    }
}

pub fn report(result: Result<Value, String>) -> Value {
    result.map_or_else(|error| json!({"error": error}), |value| json!({"ok": value}))
}

/// The verbs that each platform has in its own way. None for the others.
pub type Platform = fn(Step<'_>) -> io::Result<Option<Value>>;

/// `steps` is JSON. It prints a line for each.
pub fn take_all(steps: &str, platform: Platform) -> serde_json::Result<()> {
    let steps: Vec<Vec<Value>> = serde_json::from_str(steps)?;
    steps.iter().for_each(|step| println!("{}", take(Step(step), platform)));
    Ok(())
}

pub fn take(step: Step<'_>, platform: Platform) -> Value {
    let name = |error: io::Error| {
        if error.kind() == io::ErrorKind::Other { error.to_string() } else { format!("{:?}", error.kind()) }
    };
    let seen = platform(step).transpose().or_else(|| observe(step).transpose()).transpose();
    report(seen.and_then(|seen| seen.map_or_else(|| change(step).map(|()| Value::Null), Ok)).map_err(name))
}

/// The verbs that have something to tell. None for the others.
fn observe(step: Step<'_>) -> io::Result<Option<Value>> {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let path = step.text(1);
    let describe = |about: fs::Metadata| {
        if about.is_file() { json!(about.len()) } else { json!(if about.is_dir() { "folder" } else { "other" }) }
    };
    Ok(Some(match step.text(0) {
        "read" => fs::read_to_string(path)?.into(),
        "list" => json!(
            fs::read_dir(path)?
                .map(|entry| Ok(entry?.file_name().to_string_lossy().into()))
                .collect::<io::Result<BTreeSet<String>>>()?
        ),
        "stat" => describe(fs::metadata(path)?),
        "lstat" => describe(fs::symlink_metadata(path)?),
        "read-link" => json!(fs::read_link(path)?),
        "read-for" => {
            let end = Instant::now() + Duration::from_millis(step.number(2));
            json!(
                std::iter::from_fn(|| (Instant::now() < end).then(|| fs::read_to_string(path).ok()))
                    .flatten()
                    .collect::<BTreeSet<_>>()
            )
        }
        "env" => json!(std::env::vars().collect::<BTreeMap<_, _>>()),
        "stdin" => io::stdin().lock().bytes().try_fold(0, |count, byte| byte.map(|_| count + 1))?.into(),
        "count" => (CALLS.fetch_add(1, Ordering::Relaxed) + 1).into(),
        "look-up" => (path, 80).to_socket_addrs()?.count().into(),
        "repeat" => path.repeat(step.number(2) as usize).into(),
        // Whether the memory beyond the heap's use holds anything, and a mark in it for the next call to find.
        "residue" => {
            let mut fresh = black_box(vec![0u8; 1 << 20]);
            let found = fresh.iter().any(|byte| *byte != 0);
            fresh.fill(0xaa);
            std::mem::forget(black_box(fresh));
            found.into()
        }
        _ => return Ok(None),
    }))
}

fn change(step: Step<'_>) -> io::Result<()> {
    let (path, other) = (step.text(1), step.text(2));
    let to_write = || OpenOptions::new().write(true).open(path);
    match step.text(0) {
        "write" => fs::write(path, other),
        "append" => OpenOptions::new().append(true).open(path)?.write_all(other.as_bytes()),
        "write-bytes" => io::copy(&mut io::repeat(b'x').take(step.number(2)), &mut File::create(path)?).map(drop),
        "write-at" => File::create(path)
            .and_then(|mut file| file.seek(SeekFrom::Start(step.number(2))).and_then(|_| file.write_all(b"x"))),
        "write-read-only" => File::open(path)?.write_all(other.as_bytes()),
        "truncate" => to_write()?.set_len(step.number(2)),
        "truncate-read-only" => File::open(path)?.set_len(step.number(2)),
        "open-to-write" => to_write().map(drop),
        "write-and-hold" => {
            File::create(path).and_then(|mut file| file.write_all(other.as_bytes()).map(|()| std::mem::forget(file)))
        }
        "sync" => to_write()?.sync_all(),
        "touch-open" => File::open(path)?.set_modified(std::time::UNIX_EPOCH + Duration::from_secs(1_000_000)),
        "make-folder" => fs::create_dir(path),
        "make-folders" => fs::create_dir_all(path),
        "make-files" => (0..step.number(2)).try_for_each(|number| fs::write(format!("{path}/{number}"), "")),
        "remove" => fs::remove_file(path),
        "remove-folder" => fs::remove_dir(path),
        "rename" => fs::rename(path, other),
        "hard-link" => fs::hard_link(path, other),
        "hold" => (0..step.number(2)).try_for_each(|_| File::open(path).map(std::mem::forget)),
        #[allow(clippy::manual_try_fold, reason = "it goes on after a failure")]
        "read-often" => {
            (0..step.number(2)).fold(Ok(()), |_, number| fs::read(path.replace('#', &number.to_string())).map(drop))
        }
        "connect" => TcpStream::connect(path)?.write_all(b"probe"),
        "send" => UdpSocket::bind("127.0.0.1:0")?.send_to(b"probe", path).map(drop),
        "print" => {
            io::copy(&mut io::repeat(b'\n').take(step.number(1)), &mut io::BufWriter::new(io::stderr())).map(drop)
        }
        "say" => writeln!(io::stderr(), "{path}"),
        _ => exert(step),
    }
}

fn exert(step: Step<'_>) -> io::Result<()> {
    let amount = step.number(1);
    match step.text(0) {
        "sleep" => std::thread::sleep(Duration::from_millis(amount)),
        "spin" => (0..amount).for_each(|turn| _ = black_box(turn)),
        "recurse" => _ = recurse(amount),
        "grow" => hold((0..amount).map(|_| vec![1u8; 1 << 20]).collect(), step),
        "grow-at-once" => hold(vec![vec![1u8; (amount as usize) << 20]], step),
        "panic" => panic!("{}", step.text(1)),
        "exit" => std::process::exit(amount as i32),
        // A case with a misspelt verb must not pass as a refusal.
        verb => panic!("the probe has no verb `{verb}`"),
    }
    Ok(())
}

/// For good, and for so many milliseconds before the step ends.
fn hold(memory: Vec<Vec<u8>>, step: Step<'_>) {
    std::mem::forget(black_box(memory));
    if step.number(2) > 0 {
        std::thread::sleep(Duration::from_millis(step.number(2)));
    }
}

fn recurse(depth: u64) -> u64 {
    if depth == 0 { 0 } else { black_box(black_box(recurse as fn(u64) -> u64)(depth - 1)) + 1 }
}
