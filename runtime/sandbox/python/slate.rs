//! How the Python engine hands bytes to the host, and what the host does with them. `python.wit` says why.

use std::collections::VecDeque;

use sha2::block_api::compress256;
use wasmtime::{
    component::{Linker, Resource},
    ensure, format_err,
};

use crate::sandbox::{
    cell::Cell,
    posix::{ChannelHandle, HostChannel},
    seat::Seat,
};

pub(in crate::sandbox) const SLATE: &str = "skillcell:python/slate";

/// A finaliser may run between putting bytes here and using them, and put its own on top.
const MAX_PIECES: usize = 4;

#[derive(Default)]
pub(in crate::sandbox) struct Slate(VecDeque<Vec<u8>>);

impl Slate {
    /// Where in the root folder a write goes to the slate.
    pub const OFFSET: u64 = 1 << 62;

    pub fn put(&mut self, bytes: Vec<u8>) {
        self.0.push_front(bytes);
        self.0.truncate(MAX_PIECES);
    }
}

fn take(cell: &mut Cell) -> wasmtime::Result<Vec<u8>> {
    let bytes = cell.posix.as_mut().and_then(|posix| posix.slate.0.pop_front());
    bytes.ok_or_else(|| format_err!("nothing is on the slate"))
}

pub(in crate::sandbox) fn add_slate(linker: &mut Linker<Seat>) -> wasmtime::Result<()> {
    let mut slate = linker.instance(SLATE)?;
    slate.func_wrap("write-to", |mut store, (channel,): (Resource<ChannelHandle>,)| {
        let cell: &mut Cell = store.data_mut();
        let bytes = take(cell)?;
        Ok((HostChannel::write(cell, channel, bytes)?,))
    })?;
    slate.func_wrap("sha256", |mut store, (state,): (Vec<u32>,)| {
        let bytes = take(store.data_mut())?;
        let mut state: [u32; 8] = state.try_into().map_err(|_| format_err!("the state of SHA-256 is eight words"))?;
        let (blocks, rest) = bytes.as_chunks();
        ensure!(rest.is_empty(), "SHA-256 takes whole blocks");
        compress256(&mut state, blocks);
        Ok((state.to_vec(),))
    })
}
