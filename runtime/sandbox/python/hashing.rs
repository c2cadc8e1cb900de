//! SHA-256 for the Python engine. WebAssembly cannot use the processor's instructions for it.

use sha2::block_api::compress256;
use wasmtime::{
    component::{Linker, WasmList},
    ensure, format_err,
};

use crate::sandbox::seat::Seat;

pub(in crate::sandbox) const HASHING: &str = "skillcell:python/hashing";

/// So little that the cell's time limit is looked at again within milliseconds.
const MAX_BYTES: usize = 1 << 20;

pub(in crate::sandbox) fn add_hashing(linker: &mut Linker<Seat>) -> wasmtime::Result<()> {
    linker.instance(HASHING)?.func_wrap("sha256", |store, (state, blocks): (WasmList<u32>, WasmList<u8>)| {
        ensure!(store.data().posix.is_some(), "`{HASHING}` is for the Python engine alone");
        let words: &[u32; 8] =
            state.as_le_slice(&store).try_into().map_err(|_| format_err!("the state of SHA-256 is eight words"))?;
        let (whole, rest) = blocks.as_le_slice(&store).as_chunks();
        ensure!(rest.is_empty() && blocks.len() <= MAX_BYTES, "SHA-256 takes whole blocks, up to 1 MiB of them");
        let mut state = words.map(u32::from_le);
        compress256(&mut state, whole);
        Ok((state.to_vec(),))
    })
}
