//! Timing, and the folders that everything runs in.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use skillcell::{AuditFile, Home, Host, HostBuilder};
use tokio::runtime::Runtime;

pub const BINARY: &str = env!("CARGO_BIN_EXE_skillcell");

pub struct Bench {
    args: Vec<String>,
    binary: String,
    pub root: PathBuf,
    pub runtime: Runtime,
    _temp: tempfile::TempDir,
}

impl Bench {
    pub fn new(args: Vec<String>) -> Self {
        let (temp, runtime) =
            (tempfile::tempdir().unwrap(), tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap());
        let root = temp.path().canonicalize().unwrap();
        ["user", "project/.git"].iter().for_each(|folder| fs::create_dir_all(root.join(folder)).unwrap());
        let mut bench = Self { args, binary: String::new(), root, runtime, _temp: temp };
        // The wheel's is built with more optimisation than Cargo's.
        bench.binary = bench.install(bench.option("--binary").unwrap_or(BINARY));
        bench
    }

    /// A copy starts sooner than the file that the linker wrote, and a copy is what users run.
    pub fn install(&self, program: &str) -> String {
        let copy = self.root.join(Path::new(program).file_name().unwrap());
        fs::copy(program, &copy).unwrap();
        copy.to_str().unwrap().into()
    }

    pub fn option(&self, name: &str) -> Option<&str> {
        self.args.windows(2).find(|pair| pair[0] == name).map(|pair| &*pair[1])
    }

    /// What follows the colon in a filter such as `features:install`.
    pub fn only(&self) -> Option<&str> {
        Some(self.args.first()?.split_once(':')?.1)
    }

    pub fn project(&self) -> PathBuf {
        self.root.join("project")
    }

    /// Kept between runs, since it holds the Python engine.
    pub fn home(&self) -> PathBuf {
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench-home")
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project().join(path);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, bytes)).unwrap();
        path
    }

    pub fn host(&self) -> HostBuilder {
        Host::builder().home(Home::at(self.home()).unwrap()).working_directory(self.project()).compiler(BINARY)
    }

    /// As the command sets one up.
    pub fn audited_host(&self) -> HostBuilder {
        self.host().audit(AuditFile::new(self.root.join("audit.jsonl")))
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        // Cargo's library path slows the start of every program.
        command
            .args(args)
            .current_dir(self.project())
            .env_remove("LD_LIBRARY_PATH")
            .env("SKILLCELL_HOME", self.home())
            .env("HOME", self.root.join("user"));
        command.stdin(Stdio::null()).stdout(Stdio::null());
        command
    }

    pub fn skillcell(&self, args: &[&str]) -> Command {
        self.program(self.binary(), args)
    }

    pub fn binary(&self) -> &str {
        &self.binary
    }
}

pub fn guest(name: &str) -> String {
    format!("{}/tests/guests/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A failure never counts as a quick run.
pub fn run(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}

/// The median seconds of each, timed in turns of 20 ms so that drift falls on all alike.
pub fn race<const N: usize>(mut contestants: [&mut dyn FnMut(); N]) -> [f64; N] {
    contestants.iter_mut().for_each(|contestant| contestant());
    let (mut times, started) = ([(); N].map(|()| Vec::new()), Instant::now());
    while times[0].len() < 7 || started.elapsed() < Duration::from_millis(500 * N as u64) {
        for (contestant, times) in contestants.iter_mut().zip(&mut times) {
            let turn = Instant::now();
            while turn.elapsed() < Duration::from_millis(20) {
                let start = Instant::now();
                contestant();
                times.push(start.elapsed().as_secs_f64());
            }
        }
    }
    times.map(|times| percentile(times, 50))
}

pub fn percentile(mut times: Vec<f64>, percent: usize) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() * percent / 100]
}

pub fn time(seconds: f64) -> String {
    match seconds * 1e6 {
        micros @ ..1000.0 => format!("{micros:.1} µs"),
        micros @ ..1e6 => format!("{:.2} ms", micros / 1000.0),
        _ => format!("{seconds:.2} s"),
    }
}

pub fn report(what: &str, peer: &str, [ours, theirs]: [f64; 2]) {
    println!("| {what} | {} | {peer} {} | {:.2}× |", time(ours), time(theirs), ours / theirs);
}

/// A line of `/proc/PID/status`, in MB.
pub fn megabytes(process: &str, key: &str) -> f64 {
    let status =
        fs::read_to_string(format!("/proc/{process}/status")).expect("the benchmarks read memory from Linux's /proc");
    status.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().nth(1)?.parse::<f64>().ok()).unwrap()
        * 1024.0
        / 1e6
}

/// The most that this process holds while it does the work.
pub fn peak(work: impl FnOnce()) -> f64 {
    fs::write("/proc/self/clear_refs", "5").unwrap();
    work();
    megabytes("self", "VmHWM")
}
