//! The programs that a cell has in `/usr/bin`.

/// Which engine has a program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Provider {
    /// The component built from `shell/bash`.
    Bash,
    /// The component built from `shell/tools`.
    Tools,
    Python,
}

const BASH: &str = "\
    [ awk bash column echo envsubst false gawk gunzip gzip hexdump hostname id jq nproc printf pwd rev sh shasum \
    test timeout true uname uuidgen which whoami xxd";

const TOOLS: &str = "\
    b2sum base32 base64 basename basenc cat chmod cksum cmp comm cp csplit curl cut date diff dirname du egrep \
    env expand expr factor fgrep find fold grep head join ln ls md5sum mkdir mktemp mv nl numfmt od paste printenv \
    readlink realpath rg rm rmdir sed seq sha1sum sha224sum sha256sum sha384sum sha512sum shuf sleep sort split stat \
    tac tail tee touch tr truncate tsort unexpand uniq unlink wc xargs yes";

const PYTHON: &str = "python python3 uv";

/// For a model.
pub(crate) const IN_SHORT: &str = "bash, the common coreutils, awk, curl, diff, find, grep, gzip, jq, rg, sed, xargs";

/// The Python engine's, without those that they depend on.
pub(crate) const PYTHON_PACKAGES: &str = "\
    beautifulsoup4, click, defusedxml, Jinja2, Markdown, openpyxl, packaging, pypdf, python-dateutil, python-dotenv, \
    PyYAML, requests, tabulate, XlsxWriter";

const FOLDERS: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

pub(crate) const SEARCH_PATH: &str = "/usr/bin:/bin";

pub(crate) fn all() -> impl Iterator<Item = (&'static str, Provider)> {
    let lists = [(BASH, Provider::Bash), (TOOLS, Provider::Tools), (PYTHON, Provider::Python)];
    lists.into_iter().flat_map(|(names, provider)| names.split(' ').map(move |name| (name, provider)))
}

pub(crate) fn provider(name: &str) -> Option<Provider> {
    all().find(|(known, _)| *known == name).map(|(_, provider)| provider)
}

/// The name, if the path is in one of the system's folders of programs, whether or not a cell has that program.
pub(crate) fn name_in_system_folder(path: &str) -> Option<&str> {
    path.rsplit_once('/').filter(|(folder, _)| FOLDERS.contains(folder)).map(|(_, name)| name)
}
