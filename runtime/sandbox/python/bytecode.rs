//! Compiling a script takes longer than running most, so compiled code is kept by the digest of its source.
//! It is made in a cell that runs nothing of the skill's, so no call can leave anything in it for another.

use std::sync::Arc;

use wasmtime::component::Linker;

use crate::{
    Call, Digest, Result,
    engine::Launch,
    sandbox::{
        Export, Sandbox,
        cell::{Ended, Guest},
        schedule,
        seat::Seat,
    },
};

pub(in crate::sandbox) const LOADER: &str = "skillcell:python/loader";

const MAX_SOURCE: usize = 1 << 20;
const MAX_IN_MEMORY: usize = 256;

pub(in crate::sandbox) fn add_loader(linker: &mut Linker<Seat>) -> wasmtime::Result<()> {
    linker.instance(LOADER)?.func_wrap_async("bytecode", |store, (path,): (String,)| {
        let cell = store.data();
        // Any other component that imports this gets nothing.
        let (sandbox, call, is_engine) = (cell.sandbox.clone(), cell.call.clone(), cell.posix.is_some());
        Box::new(async move { Ok((if is_engine { bytecode(&sandbox, &call, path).await? } else { None },)) })
    })
}

async fn bytecode(sandbox: &Arc<Sandbox>, call: &Call, path: String) -> Result<Option<Arc<[u8]>>> {
    let source = call.skill().and_then(|skill| skill.file(path.strip_prefix("/skill/")?));
    let Some(source) = source.filter(|source| source.bytes().len() <= MAX_SOURCE) else { return Ok(None) };
    let engine = sandbox.python_interpreter().await?;
    let key = Digest::of(format!("{} {}", engine.digest, source.digest()));
    if let Some(known) = sandbox.python.bytecode.lock().get(&key) {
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
                    (path, source.bytes().to_vec()),
                )
                .await;
            // The engine then compiles it by itself, and says what is wrong in Python's words.
            let Ok(Ended::Returned((code,))) = compiled else { return Ok(None) };
            schedule::leave_shared_thread().await;
            code.inspect(|code| drop(cache.put(&key.hex(), &[code, Digest::of(code).hex().as_bytes()].concat())))
        }
    };
    let mut known = sandbox.python.bytecode.lock();
    if known.len() >= MAX_IN_MEMORY {
        known.clear();
    }
    Ok(known.entry(key).or_insert(code.map(Arc::from)).clone())
}

/// A cached file ends in the hex of its content's digest.
fn intact(mut file: Vec<u8>) -> Option<Vec<u8>> {
    let digest = file.split_off(file.len().checked_sub(64)?);
    (Digest::of(&file).hex().as_bytes() == digest).then_some(file)
}
