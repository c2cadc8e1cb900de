//! Compiling a script takes longer than running most, so compiled code is kept by the digest of its source.
//! It is made in a cell that runs nothing of the skill's, so no call can leave anything in it for another.

use std::{collections::HashMap, path::Path, sync::Arc};

use wasmtime::component::Linker;

use crate::{
    Call, Digest, Result,
    broker::files::{CHUNK, Opening},
    engine::Launch,
    policy::GuestPath,
    sandbox::{
        Export, Sandbox,
        cell::{Cell, Ended, Guest},
        python::run::SITE,
        schedule,
        seat::Seat,
    },
};

pub(in crate::sandbox) const LOADER: &str = "skillcell:python/loader";

const MAX_SOURCE: usize = CHUNK;
const MAX_BYTES_IN_MEMORY: usize = 64 << 20;
const MAX_IN_MEMORY: usize = 4096;

/// A file of the skill's bundle or of its pinned packages. A user's file is never one, so none reaches the cache.
struct Source {
    path: String,
    bytes: Vec<u8>,
    digest: Digest,
}

impl Source {
    fn find(cell: &mut Cell, path: &str) -> Option<Self> {
        let path = GuestPath::seen_from("/", path).ok()?;
        if let Some(in_bundle) = path.text.strip_prefix("/skill/") {
            let file = cell.call.skill()?.file(in_bundle).filter(|file| file.bytes().len() <= MAX_SOURCE)?;
            return Some(Self { bytes: file.bytes().to_vec(), digest: file.digest(), path: path.text });
        }
        if !cell.files.has_mount(SITE) || !Path::new(&path.text).starts_with(SITE) {
            return None;
        }
        let file = cell.files.open(&path, Opening { read: true, ..Opening::default() }).ok()??;
        let bytes = file.read(MAX_SOURCE as u64, 0).ok()?;
        let is_whole = bytes.len() as u64 == file.stat().ok()?.size;
        is_whole.then(|| Self { digest: Digest::of(&bytes), bytes, path: path.text })
    }
}

pub(in crate::sandbox) fn add_loader(linker: &mut Linker<Seat>) -> wasmtime::Result<()> {
    linker.instance(LOADER)?.func_wrap_async("bytecode", |mut store, (path,): (String,)| {
        let cell = store.data_mut();
        // Any other component that imports this gets nothing.
        let source = if cell.posix.is_some() { Source::find(cell, &path) } else { None };
        let (sandbox, call) = (cell.sandbox.clone(), cell.call.clone());
        Box::new(async move {
            let Some(source) = source else { return Ok((None,)) };
            Ok((bytecode(&sandbox, &call, source).await?,))
        })
    })
}

async fn bytecode(sandbox: &Arc<Sandbox>, call: &Call, source: Source) -> Result<Option<Arc<[u8]>>> {
    let engine = sandbox.python_interpreter().await?;
    let key = Digest::of(format!("{} {}", engine.digest, source.digest));
    if let Some(known) = sandbox.python.bytecode.lock().code.get(&key) {
        return Ok(known.clone());
    }
    let cache = crate::state::Cache::new(sandbox.config.cache.join("bytecode"), 256 << 20);
    let code = match cache.get(&key.hex()).and_then(|file| std::fs::read(file).ok()).and_then(intact) {
        Some(code) => Some(code),
        None => {
            let guest = Guest::Engine { mounts: vec![engine.library.clone()] };
            let compiled = sandbox
                .invoke::<_, (Option<Vec<u8>>,)>(
                    &engine.program,
                    Export::CompilePython,
                    guest,
                    call,
                    Launch::unheard(),
                    (source.path, source.bytes),
                )
                .await;
            // The engine then compiles it by itself, and says what is wrong in Python's words.
            let Ok(Ended::Returned((code,))) = compiled else { return Ok(None) };
            schedule::leave_shared_thread().await;
            code.inspect(|code| drop(cache.put(&key.hex(), &[code, Digest::of(code).hex().as_bytes()].concat())))
        }
    };
    Ok(sandbox.python.bytecode.lock().keep(key, code.map(Arc::from)))
}

/// What this process has used lately. `None` stands for a source that does not compile cleanly.
#[derive(Default)]
pub(super) struct Known {
    code: HashMap<Digest, Option<Arc<[u8]>>>,
    bytes: usize,
}

impl Known {
    fn keep(&mut self, key: Digest, code: Option<Arc<[u8]>>) -> Option<Arc<[u8]>> {
        if self.bytes >= MAX_BYTES_IN_MEMORY || self.code.len() >= MAX_IN_MEMORY {
            *self = Self::default();
        }
        self.bytes += code.as_ref().map_or(0, |code| code.len());
        self.code.entry(key).or_insert(code).clone()
    }
}

/// A cached file ends in the hex of its content's digest.
fn intact(mut file: Vec<u8>) -> Option<Vec<u8>> {
    let digest = file.split_off(file.len().checked_sub(64)?);
    (Digest::of(&file).hex().as_bytes() == digest).then_some(file)
}
