use std::{io, sync::Arc};

pub use crate::host::Ending;
use crate::{
    Descriptors, host, os_error,
    reactor::{Awaited, park},
    text,
};

const SIGTERM: u8 = 15;

/// What a program is started with.
pub struct Launch {
    pub program: String,
    pub search_path: Option<String>,
    pub arguments: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub folder: String,
    pub descriptors: Descriptors,
}

/// A running program. Dropping it kills it.
pub struct Child(Arc<host::Child>);

impl Launch {
    pub fn start(self) -> io::Result<Child> {
        let values = self.variables.iter().map(|(_, value)| value);
        if self.arguments.iter().chain(values).any(|word| text::has_raw_bytes(word)) {
            crate::differs(&format!("`{}` would get an argument or a variable that is not UTF-8", self.program));
        }
        let command = host::Command {
            program: self.program,
            search_path: self.search_path,
            arguments: self.arguments,
            variables: self.variables,
            folder: self.folder,
            channels: self.descriptors.iter().map(|(number, channel)| (number as u32, &*channel.0)).collect(),
        };
        Ok(Child(Arc::new(host::start(&command).map_err(os_error)?)))
    }
}

impl Child {
    pub async fn wait(&self) -> Ending {
        loop {
            match self.0.ending() {
                Some(ending) => return ending,
                None => park(Awaited::Ended(Arc::downgrade(&self.0))).await,
            }
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.0.kill(SIGTERM);
    }
}

impl Ending {
    /// As a shell gives it in `$?`.
    pub fn status(self) -> i32 {
        match self {
            Self::Exited(code) => code.into(),
            Self::Signalled(signal) => 128 + i32::from(signal),
        }
    }
}

/// The programs of this name along a `PATH`. If there is none, the call's hints say so.
pub fn find_programs(name: &str, search_path: &str, folder: &str) -> Vec<String> {
    let found = host::find_programs(name, search_path, folder);
    if found.is_empty() {
        crate::posix::missing(crate::posix::MissingKind::Program, name);
    }
    found
}
