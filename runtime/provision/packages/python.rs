//! Python's packages, by pip or uv with the user's own settings.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use regex::Regex;

use crate::{
    Cause, Digest, Error, Package, Result,
    base::{disk, embedded, text, toolchain},
    provision::packages::installed::{self, Wheel},
};

const HOW_TO_INSTALL: &str = "your system's package manager";
const OF_UV: [&str; 5] = ["UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_FIND_LINKS", "UV_CONFIG_FILE"];

pub(super) struct Installer {
    /// The path of the machine's.
    python: String,
    uses_uv: bool,
    /// An empty folder. Elsewhere, `pip` could be taken for a local module.
    work: PathBuf,
}

/// Which installer would be used, in words.
pub(crate) fn python_installer() -> Result<String> {
    Installer::find("/".as_ref()).map(|it| format!("with {}, for {}", if it.uses_uv { "uv" } else { "pip" }, it.python))
}

/// Of the machine's Python.
pub(crate) fn standard_modules() -> Vec<String> {
    ask_python("print(*sys.stdlib_module_names)").unwrap_or_default().split_whitespace().map(String::from).collect()
}

/// For the machine's Python, as a cell will see the folder. A file that does not compile is left to fail when it is imported.
pub(crate) fn compile(folder: &Path, in_cell: &str) {
    compile_with("python3", folder, in_cell);
}

fn compile_with(python: &str, folder: &Path, in_cell: &str) {
    let mut command = Command::new(python);
    command.current_dir("/").args([
        "-I",
        "-m",
        "compileall",
        "-qq",
        "-j0",
        "--invalidation-mode=unchecked-hash",
        "-d",
        in_cell,
    ]);
    if folder.is_dir() {
        let _ = toolchain::run(command.arg(folder), HOW_TO_INSTALL);
    }
}

fn ask_python(code: &str) -> Result<String> {
    let code = format!("import sys, importlib.util; {code}");
    toolchain::run(Command::new("python3").current_dir("/").args(["-c", &code]), HOW_TO_INSTALL)
}

impl Installer {
    /// uv is taken if the user has set it up, or has no pip.
    pub fn find(work: &Path) -> Result<Self> {
        let said = ask_python("print(bool(importlib.util.find_spec('pip')), sys.executable)")?;
        let (has_pip, python) =
            said.trim_end().split_once(' ').map(|(has, python)| (has == "True", python)).unwrap_or_default();
        let has_uv = || toolchain::run(Command::new("uv").arg("--version"), HOW_TO_INSTALL).is_ok();
        let settings =
            etcetera::choose_base_strategy().map(|base| etcetera::BaseStrategy::config_dir(&base).join("uv/uv.toml"));
        let prefers_uv =
            OF_UV.iter().any(|name| std::env::var_os(name).is_some()) || settings.is_ok_and(|file| file.exists());
        let uses_uv = (prefers_uv || !has_pip) && has_uv();
        if !uses_uv && !has_pip {
            return Err(Error::invalid(Cause::Toolchain, format!("{python} has no pip, and there is no uv"))
                .hint("install uv, or pip (python3-pip on Debian and Ubuntu)"));
        }
        Ok(Self { python: python.into(), uses_uv, work: work.into() })
    }

    /// Not a virtual environment's, which may lie in a project and change with it.
    pub fn base_python(&self) -> Result<String> {
        Ok(ask_python("import os; print(os.path.realpath(sys._base_executable))")?.trim_end().into())
    }

    /// In place of what the folder holds.
    pub fn install(&self, packages: &[Package], folder: &Path) -> Result<Vec<Wheel>> {
        for old in [folder, &self.work] {
            let _ = fs::remove_dir_all(old);
        }
        disk::make_private_dir(&self.work)?;
        let requirements: Vec<_> = packages.iter().map(Package::requirement).collect();
        let archives =
            if self.uses_uv { self.with_uv(&requirements, folder) } else { self.with_pip(&requirements, folder) };
        let (archives, mut wheels) = (archives.map_err(explain)?, installed::wheels_in(folder)?);
        for wheel in &mut wheels {
            let unknown = || Error::failed(Cause::Packages, format!("the index gives no hash for {}", wheel.name));
            wheel.hash = archives.iter().find(|(file, _)| wheel.came_from(file)).ok_or_else(unknown)?.1.clone();
        }
        start_programs_with_cells_python(&folder.join("bin"))?;
        Ok(wheels)
    }

    /// The same version with no compiled code, which some packages have too.
    pub fn pure_archive_of(&self, wheel: &Wheel) -> Option<PathBuf> {
        let (into, requirement) = (format!("pure/{}", wheel.name), format!("{}=={}", wheel.name, wheel.version));
        let only_pure = ["--no-deps", "--only-binary=:all:", "--platform=any", "--implementation=py"];
        let mut pip = self.pip("download");
        toolchain::run(pip.args(only_pure).args(["--dest", &into, "--", &requirement]), HOW_TO_INSTALL).ok()?;
        Some(self.work.join(into).read_dir().ok()?.next()?.ok()?.path())
    }

    pub fn compile(&self, folder: &Path, in_cell: &str) {
        compile_with(&self.python, folder, in_cell);
    }

    /// Both give each archive's name and hash.
    fn with_pip(&self, requirements: &[String], folder: &Path) -> Result<Vec<(String, String)>> {
        let mut download = self.pip("download");
        toolchain::run(
            download.args(["--only-binary=:all:", "--dest=wheels", "--"]).args(requirements),
            HOW_TO_INSTALL,
        )?;
        let files: Vec<_> =
            self.work.join("wheels").read_dir().into_iter().flatten().flatten().map(|file| file.path()).collect();
        let mut install = self.pip("install");
        install.args(["--no-index", "--no-deps", "--no-compile", "--no-user", "--target"]).arg(folder);
        toolchain::run(install.args(&files), HOW_TO_INSTALL)?;
        let hashed = |file: &PathBuf| {
            let bytes = fs::read(file).map_err(|error| Error::unreadable(file, error))?;
            Ok((file.file_name().unwrap_or_default().to_string_lossy().into(), Digest::of(bytes).hex()))
        };
        files.iter().map(hashed).collect()
    }

    fn with_uv(&self, requirements: &[String], folder: &Path) -> Result<Vec<(String, String)>> {
        static ARCHIVE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"([^/"]+\.whl)"[^{}]*\{ *sha256 = "([0-9a-f]{64})""#).expect("a fixed pattern")
        });
        embedded::put(&self.work.join("wanted.txt"), requirements.join("\n").as_bytes())?;
        let uv = |verb: &str| {
            let mut uv = Command::new("uv");
            uv.current_dir(&self.work).args(["pip", verb, "--no-build", "--color=never", "--python", &self.python]);
            uv
        };
        let lock = toolchain::run(uv("compile").args(["--output-file=pylock.toml", "wanted.txt"]), HOW_TO_INSTALL)?;
        toolchain::run(
            uv("install").args(["--link-mode=copy", "-r", "pylock.toml", "--target"]).arg(folder),
            HOW_TO_INSTALL,
        )?;
        Ok(ARCHIVE.captures_iter(&lock).map(|parts| (parts[1].into(), parts[2].into())).collect())
    }

    fn pip(&self, verb: &str) -> Command {
        let mut pip = Command::new(&self.python);
        pip.current_dir(&self.work).env("PIP_REQUIRE_VIRTUALENV", "0");
        pip.args(["-c", include_str!("guarded_pip.py"), verb, "--no-input", "--quiet", "--disable-pip-version-check"]);
        pip
    }
}

/// The installer's own words, without its advice to itself.
fn explain(error: Error) -> Error {
    let lines: Vec<_> = error.message.lines().skip(1).map(str::trim).filter(|line| !line.is_empty()).collect();
    let errors: Vec<_> =
        lines.iter().filter_map(|line| line.strip_prefix("ERROR: ")).filter(|line| !line.contains("http")).collect();
    let said = if errors.is_empty() { &lines[..] } else { &errors[errors.len().saturating_sub(2)..] }.join(" ");
    Error::failed(Cause::Packages, text::one_line(&text::shorten(&said, 700))).hint(
        "check the name and version; one of npm's is written `npm:NAME`. Only wheels are taken, since building from source \
         would run a package's code here",
    )
}

/// An installer names the Python that it ran on, which need not be the cell's.
fn start_programs_with_cells_python(programs: &Path) -> Result<()> {
    for file in programs.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        let Ok(script) = fs::read_to_string(&file) else { continue };
        if let Some((_, rest)) =
            script.split_once('\n').filter(|(first, _)| first.starts_with("#!") && first.contains("python"))
        {
            fs::write(&file, format!("#!/usr/bin/env python3\n{rest}"))
                .map_err(|error| Error::unwritable(&file, error))?;
        }
    }
    Ok(())
}
