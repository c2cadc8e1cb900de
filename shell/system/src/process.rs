//! As much of `std::process` as the programs use, which on WASI starts nothing.

use std::{collections::BTreeMap, ffi::OsStr, fmt, io, path::Path};

use crate::{Channel, Descriptors, Ending, Launch, block_on};

/// As on Linux, where `xargs` and `find` fill a command line up to this.
const MOST_ARGUMENT_BYTES: usize = 128 << 10;

pub struct Command {
    program: String,
    arguments: Vec<String>,
    argument_bytes: usize,
    variables: BTreeMap<String, String>,
    folder: String,
    descriptors: Descriptors,
}

pub struct Stdio(Channel);

pub struct ExitStatus(pub Ending);

pub struct Output {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
}

impl Command {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            program: text_of(program),
            arguments: Vec::new(),
            argument_bytes: 0,
            variables: std::env::vars().collect(),
            folder: std::env::current_dir().map(text_of).unwrap_or_default(),
            descriptors: Descriptors::inherited(),
        }
    }

    pub fn arg(&mut self, argument: impl AsRef<OsStr>) -> &mut Self {
        self.argument_bytes += argument.as_ref().len() + 1;
        self.arguments.push(text_of(argument));
        self
    }

    pub fn args(&mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> &mut Self {
        for argument in arguments {
            self.arg(argument);
        }
        self
    }

    /// It fails if the command line would be too long.
    pub fn try_arg(&mut self, argument: impl AsRef<OsStr>) -> io::Result<&mut Self> {
        if self.argument_bytes + argument.as_ref().len() >= MOST_ARGUMENT_BYTES {
            return Err(io::Error::from_raw_os_error(libc::E2BIG));
        }
        Ok(self.arg(argument))
    }

    pub fn env_clear(&mut self) -> &mut Self {
        self.variables.clear();
        self
    }

    pub fn envs(&mut self, variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> &mut Self {
        self.variables.extend(variables.into_iter().map(|(name, value)| (text_of(name), text_of(value))));
        self
    }

    pub fn current_dir(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.folder = text_of(Path::new(&self.folder).join(folder));
        self
    }

    pub fn stdin(&mut self, input: Stdio) -> &mut Self {
        self.descriptors.replace(0, Some(input.0));
        self
    }

    pub fn status(&mut self) -> io::Result<ExitStatus> {
        let child = self.launch().start()?;
        Ok(ExitStatus(block_on(child.wait())))
    }

    /// Standard error stays this process's own.
    pub fn output(&mut self) -> io::Result<Output> {
        let (reader, writer) = Channel::pipe();
        let mut launch = self.launch();
        launch.descriptors.replace(1, Some(writer));
        let child = launch.start()?;
        let stdout = block_on(reader.read_to_end())?;
        Ok(Output { status: ExitStatus(block_on(child.wait())), stdout })
    }

    pub fn launch(&self) -> Launch {
        Launch {
            program: self.program.clone(),
            search_path: self.variables.get("PATH").cloned(),
            arguments: self.arguments.clone(),
            variables: self.variables.clone().into_iter().collect(),
            folder: self.folder.clone(),
            descriptors: self.descriptors.clone(),
        }
    }
}

/// As `xargs -t` shows it.
impl fmt::Debug for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.program, self.arguments.join(" "))
    }
}

impl Stdio {
    pub fn null() -> Self {
        Self(Channel::null())
    }

    pub fn holding(bytes: &[u8]) -> Self {
        Self(Channel::holding(bytes))
    }
}

impl ExitStatus {
    pub fn success(&self) -> bool {
        self.code() == Some(0)
    }

    pub fn code(&self) -> Option<i32> {
        matches!(self.0, Ending::Exited(_)).then(|| self.0.status())
    }
}

fn text_of(word: impl AsRef<OsStr>) -> String {
    crate::text::decode(word.as_ref().as_encoded_bytes())
}
