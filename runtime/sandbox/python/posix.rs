use crate::sandbox::python::databases::Databases;

/// What a cell keeps for the Python engine, whose C library cannot say these things through WASI.
#[derive(Default)]
pub(in crate::sandbox) struct Posix {
    /// Of what the next `open` or `mkdir` makes.
    pub next_mode: Option<u32>,
    /// The handle that the engine means by `last-fstat`.
    pub last_fstat: Option<u32>,
    pub databases: Databases,
}
