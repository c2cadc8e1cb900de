use rustix::io::Errno;

const MAX_PATH: usize = 4096;

/// An absolute path in the cell with no `.` or `..`. No link is followed, so its spelling is all there is to it.
#[derive(Clone)]
pub(crate) struct GuestPath {
    pub text: String,
    /// It ended in `/` or `/.`.
    pub must_be_folder: bool,
}

impl GuestPath {
    /// Deleting a folder takes a stack frame and a handle for each level.
    pub const MAX_DEPTH: usize = 128;

    /// As a program means it that is in this folder.
    pub fn seen_from(folder: &str, path: &str) -> Result<Self, Errno> {
        Self::join(if path.starts_with('/') { "/" } else { folder }, path.trim_start_matches('/'))
    }

    pub fn join(base: &str, path: &str) -> Result<Self, Errno> {
        if path.starts_with('/') {
            return Err(Errno::PERM);
        }
        if path.is_empty() || path.contains('\0') {
            return Err(if path.is_empty() { Errno::NOENT } else { Errno::INVAL });
        }
        if base.len() + path.len() >= MAX_PATH {
            return Err(Errno::NAMETOOLONG);
        }
        let mut text = String::with_capacity(base.len() + path.len() + 1);
        for name in base.split('/').chain(path.split('/')) {
            match name {
                "" | "." => {}
                ".." => text.truncate(text.rfind('/').unwrap_or(0)),
                name => text.extend(["/", name]),
            }
        }
        if text.len() > 2 * Self::MAX_DEPTH && text.matches('/').count() > Self::MAX_DEPTH {
            return Err(Errno::NAMETOOLONG);
        }
        let must_be_folder = matches!(path.rsplit('/').next(), Some("" | "." | ".."));
        Ok(Self { text: if text.is_empty() { "/".into() } else { text }, must_be_folder })
    }
}
