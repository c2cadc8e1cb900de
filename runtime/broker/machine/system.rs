//! The parts of the system that programs cannot do without.

use crate::policy::inside;

pub(super) const FOLDERS: [&str; 8] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"];

/// Where people keep their own work and settings, inside those.
pub(super) const NOT_THE_SYSTEMS: [&str; 6] =
    ["/usr/src", "/usr/etc", "/usr/home", "/usr/local/src", "/usr/local/etc", "/usr/local/var"];

/// None of these holds a credential or tells of a person. A `*` stands for a version.
#[rustfmt::skip]
pub(super) const SETTINGS: &[&str] = &[
    // The loader and the C library.
    "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/alternatives", "/etc/localtime", "/etc/timezone",
    "/etc/locale.alias", "/etc/protocols", "/etc/services", "/etc/terminfo", "/etc/inputrc",
    // Which system it is.
    "/etc/os-release", "/etc/lsb-release", "/etc/debian_version", "/etc/redhat-release", "/etc/alpine-release",
    // Types of files, and TLS.
    "/etc/mime.types", "/etc/magic", "/etc/magic.mime", "/etc/xml", "/etc/sgml", "/etc/ssl/openssl.cnf",
    "/etc/pki/tls/openssl.cnf", "/etc/crypto-policies",
    // Fonts and documents.
    "/etc/fonts", "/var/cache/fontconfig", "/etc/papersize", "/etc/paperspecs", "/etc/libreoffice",
    "/var/lib/libreoffice", "/var/spool/libreoffice", "/etc/ghostscript", "/var/lib/ghostscript", "/etc/texmf",
    "/var/lib/texmf", "/etc/ImageMagick-*", "/etc/groff", "/etc/matplotlibrc", "/etc/chromium.d",
    // Languages.
    "/etc/python3*", "/etc/java-*", "/etc/perl", "/etc/R",
];

/// Programs look for these at each start, and do as well without.
#[rustfmt::skip]
const PROBED: &[&str] = &[
    "/sys", "/run", "/var/run", "/etc/selinux", "/etc/ld.so.preload", "/etc/gai.conf", "/etc/host.conf", "/etc/machine-id",
    "/var/lib/dbus", "/etc/xdg", "/etc/cups", "/etc/gnutls", "/etc/gcrypt", "/etc/gss", "/etc/krb5.conf", "/etc/pip.conf",
    "/etc/uv", "/etc/npmrc", "/etc/wgetrc", "/etc/gitattributes", "/etc/pyenv.d", "/etc/bash.bashrc", "/etc/profile",
    "/etc/ssl/certs", "/etc/pki", "/usr/etc", "/usr/local/etc", "/.dockerenv", "/opt/pyca",
];

pub(super) fn is_setting(path: &str) -> bool {
    (path.starts_with("/etc/") || path.starts_with("/var/"))
        && SETTINGS.iter().any(|setting| match setting.strip_suffix('*') {
            Some(start) => path.starts_with(start),
            None => inside(setting, path).is_some(),
        })
}

/// Whether a refusal of this path is not worth anyone's attention.
pub(crate) fn is_probed_by_habit(path: &str) -> bool {
    PROBED.iter().any(|top| inside(top, path).is_some())
}

/// A project or a home that is one of these is no reason to keep it from a cell.
pub(super) fn is_standard_folder(path: &str) -> bool {
    let name = path.strip_prefix("/usr/local").or(path.strip_prefix("/usr")).unwrap_or(path);
    ["", "/", "/bin", "/sbin", "/lib", "/lib64", "/libexec", "/share", "/include"].contains(&name)
}
