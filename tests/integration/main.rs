//! The library as an embedder uses it. One binary, since each links wasmtime.

mod composites;
mod conformance;
mod embedding;
mod filesystem;
mod frozen;
mod https;
mod load;
mod reading;
mod schemas;
mod support;
