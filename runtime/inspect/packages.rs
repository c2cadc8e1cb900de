//! The packages that a bundle says it needs, and those that its code suggests.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use crate::{
    Cause, Error, Package, Registry, Remedy, Result, Snapshot,
    base::text,
    inspect::scripts::{self, Language},
};

/// Resolving a proposal that fails takes a run of the installer for each.
const MAX_PROPOSED: usize = 100;

/// Modules whose package has another name.
#[rustfmt::skip]
const RENAMED: &[(&str, &str)] = &[
    ("attr", "attrs"), ("Bio", "biopython"), ("bs4", "beautifulsoup4"), ("Crypto", "pycryptodome"),
    ("cv2", "opencv-python-headless"), ("dateutil", "python-dateutil"), ("dns", "dnspython"), ("docx", "python-docx"),
    ("dotenv", "python-dotenv"), ("fitz", "pymupdf"), ("fpdf", "fpdf2"), ("frontmatter", "python-frontmatter"),
    ("git", "gitpython"), ("github", "pygithub"), ("googleapiclient", "google-api-python-client"), ("jose", "python-jose"),
    ("jwt", "pyjwt"), ("magic", "python-magic"), ("mpl_toolkits", "matplotlib"), ("OpenSSL", "pyopenssl"),
    ("pdfminer", "pdfminer.six"), ("PIL", "pillow"), ("pptx", "python-pptx"), ("psycopg2", "psycopg2-binary"),
    ("ruamel", "ruamel.yaml"), ("serial", "pyserial"), ("skimage", "scikit-image"), ("sklearn", "scikit-learn"),
    ("slugify", "python-slugify"), ("whisper", "openai-whisper"), ("yaml", "pyyaml"),
];

/// Many packages share each of these, or projects give the name to their own code. On PyPI it is a stranger's.
const NO_ONE_PACKAGE: [&str; 12] =
    ["google", "azure", "app", "src", "lib", "core", "utils", "config", "models", "scripts", "tests", "common"];

const OF_NODE: &str = "\
    assert async_hooks buffer child_process cluster console constants crypto dgram dns events fs http http2 https module \
    net os path perf_hooks process querystring readline stream string_decoder timers tls tty url util v8 vm \
    worker_threads zlib";

/// A package that a bundle seems to need.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Proposed {
    pub package: Package,
    /// The file that names it.
    pub source: String,
    /// The code only imports it, so a package of this name may be another thing altogether.
    pub is_guess: bool,
}

#[derive(Default)]
struct Proposal(Vec<Proposed>);

/// `modules` are those that Python has with no package.
pub(crate) fn propose(skill: &Snapshot, modules: Vec<String>) -> Result<Vec<Proposed>> {
    let (verdict, python_scripts) = scripts::survey(skill, || Some(modules));
    let mut proposal = Proposal::default();
    for script in &python_scripts {
        proposal.add(Registry::PyPi, script.dependencies.iter().map(|line| without_remarks(line)), &script.file, false);
    }
    for (path, file) in skill.files() {
        let unreadable = |why: String| {
            let pin = Remedy::PinPackages { skill: skill.name().to_string(), package: Some("NAME".into()) };
            Error::invalid(Cause::Packages, format!("the skill's {path} cannot be read: {why}"))
                .hint(format!("mend it, or name each package with {pin}"))
        };
        let content = || text::decode(file.bytes()).map_err(|error| unreadable(error.message.to_string()));
        // Those further down belong to samples and templates.
        match path.strip_prefix("scripts/").unwrap_or(path) {
            "requirements.txt" => proposal.add(Registry::PyPi, content()?.lines().map(without_remarks), path, false),
            "package.json" => {
                let named = in_package_json(&content()?).map_err(|error| unreadable(error.to_string()))?;
                proposal.add(Registry::Npm, named, path, false);
            }
            _ => {}
        }
    }
    proposal.add_install_lines(skill.body(), skill.skill_file_name());
    // Instructions that go on in another file at the top.
    let is_named_page = |path: &str| path.ends_with(".md") && !path.contains('/') && skill.body().contains(path);
    for (path, file) in skill.files().filter(|(path, _)| is_named_page(path)) {
        proposal.add_install_lines(&text::decode(file.bytes()).unwrap_or_default(), path);
    }
    for module in verdict.packages.iter().chain(&verdict.optional_packages) {
        let package = package_of_module(module).map(|package| package.requirement());
        proposal.add(Registry::PyPi, package, &format!("import {}", text::plain_name(module)), true);
    }
    for (path, language) in scripts::scripts_of(skill) {
        if let (Language::Other { program: "node" }, Some(file)) = (language, skill.file(path)) {
            proposal.add(Registry::Npm, imported_by_javascript(&String::from_utf8_lossy(file.bytes())), path, true);
        }
    }
    Ok(proposal.0)
}

impl Proposal {
    fn add_install_lines(&mut self, markdown: &str, source: &str) {
        for (registry, words) in code_lines(markdown).flat_map(installed_by) {
            self.add(registry, words, source, false);
        }
    }

    /// The first mention of a package wins. What is no plain name is passed over.
    fn add(&mut self, registry: Registry, named: impl IntoIterator<Item: AsRef<str>>, source: &str, is_guess: bool) {
        for package in named.into_iter().filter_map(|text| Package::in_registry(registry, text.as_ref()).ok()) {
            if self.0.len() < MAX_PROPOSED && !self.0.iter().any(|known| known.package.is_same_package(&package)) {
                self.0.push(Proposed { package, source: source.into(), is_guess });
            }
        }
    }
}

/// A guess.
pub(crate) fn package_of_module(module: &str) -> Option<Package> {
    let name = RENAMED.iter().find(|(own, _)| *own == module).map_or(module, |(_, package)| package);
    Package::in_registry(Registry::PyPi, name).ok().filter(|_| !NO_ONE_PACKAGE.contains(&module))
}

pub(crate) fn pin_hint(skill: &Snapshot, package: &Package) -> String {
    let remedy = Remedy::PinPackages { skill: skill.name().to_string(), package: Some(package.to_string()) };
    format!("if its package is {package}, the operator can add it with {remedy}")
}

/// Of a requirement: its comment, its condition and its hashes.
fn without_remarks(line: &str) -> &str {
    let line = line.split(['#', ';', '\\']).next().unwrap_or_default();
    line.split(" --").next().unwrap_or_default().trim()
}

fn in_package_json(json: &str) -> serde_json::Result<Vec<String>> {
    let manifest: serde_json::Value = serde_json::from_str(json)?;
    let dependencies = manifest["dependencies"].as_object().into_iter().flatten();
    Ok(dependencies.filter_map(|(name, versions)| Some(format!("{name}@{}", versions.as_str()?))).collect())
}

/// The lines of fenced blocks, and what stands between backticks elsewhere.
fn code_lines(markdown: &str) -> impl Iterator<Item = &str> {
    let mut is_in_block = false;
    markdown.lines().flat_map(move |line| {
        is_in_block ^= ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        if is_in_block { vec![line] } else { line.split('`').skip(1).step_by(2).collect() }
    })
}

pub(crate) fn packages_installed_by(command: &str) -> impl Iterator<Item = Package> {
    let named = command.lines().filter(|line| line.contains("install")).flat_map(installed_by);
    named.flat_map(|(registry, words)| {
        words.into_iter().filter_map(move |word| Package::in_registry(registry, &word).ok())
    })
}

fn installed_by(line: &str) -> Vec<(Registry, Vec<String>)> {
    static INSTALL: LazyLock<Regex> = LazyLock::new(|| {
        let commands = r"\b(?:(pip[3x]? install|uv add|uv tool install)|npm (?:install|i|add)|(?:pnpm|yarn|bun) add) ";
        Regex::new(&format!(r"{commands}([^#&|;()]*)|(--with)[ =](\S+)")).expect("a fixed pattern")
    });
    let takes_value = |word: &str| {
        ["-r", "-e", "-c", "-i", "-f", "-t", "--prefix", "--target", "--python", "--registry", "--group"]
            .contains(&word)
            || word.ends_with("-url")
    };
    let mut found = Vec::new();
    for parts in INSTALL.captures_iter(line).filter(|parts| parts.get(3).is_none() || line.contains("uv run")) {
        let registry = if parts.get(1).or(parts.get(3)).is_some() { Registry::PyPi } else { Registry::Npm };
        let words = parts.get(2).or(parts.get(4)).and_then(|words| shlex::split(words.as_str())).unwrap_or_default();
        let before = std::iter::once("").chain(words.iter().map(String::as_str));
        let named = words.iter().zip(before).filter(|(_, before)| !takes_value(before));
        found.push((registry, named.map(|(word, _)| word.clone()).collect()));
    }
    found
}

fn imported_by_javascript(source: &str) -> Vec<&str> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:\brequire\(|\bimport\(|\bfrom )['"]((?:@[a-z0-9._-]+/)?[a-z0-9][a-z0-9._-]*)['"/]"#)
            .expect("a fixed pattern")
    });
    let names = IMPORT.captures_iter(source).filter_map(|parts| Some(parts.get(1)?.as_str()));
    names.filter(|name| !OF_NODE.split(' ').any(|own| own == *name)).collect()
}
