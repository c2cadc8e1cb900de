//! What a bundle's scripts and instructions use that a cell lacks, read from their text.

mod bundle;
mod instructions;
mod python;
mod python_tokens;
mod shell;
mod shell_words;

use std::collections::BTreeSet;

pub(super) use bundle::{of_command_line, of_each_file};
pub(crate) use instructions::{asks_for_code, has_code};

const MAX_NESTING: usize = 2;
const MAX_NAME: usize = 256;
/// Of one file. Reading takes about seventy times as much memory.
const MAX_READ: usize = 1 << 20;
/// Of a bundle, which is read at each activation.
const MAX_READ_IN_ALL: usize = 8 << 20;

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Need {
    /// The file is too large to read, so what it needs is not known.
    Unread,
    Program(String),
    /// By the name that it is imported under.
    Package(String),
    Sockets,
    /// One that the code goes on without.
    OptionalPackage(String),
    /// A program that a WebAssembly cell has.
    BuiltIn(String),
    Component,
}

/// What one file names.
#[derive(Default)]
struct Uses {
    needs: BTreeSet<Need>,
    imports: Vec<python::Import>,
    changes_import_path: bool,
    /// As they are written, often with a variable or another machine's folder in front.
    scripts: Vec<String>,
    /// The shell functions that it defines.
    functions: BTreeSet<String>,
    nesting: usize,
}

impl Uses {
    /// Reads code that is held in other code.
    fn nested(&mut self, read: impl FnOnce(&mut Self)) {
        if self.nesting < MAX_NESTING {
            let mut inner = Self { nesting: self.nesting + 1, ..Self::default() };
            read(&mut inner);
            self.needs.extend(inner.needs);
            self.imports.extend(inner.imports);
            self.scripts.extend(inner.scripts);
        }
    }
}
