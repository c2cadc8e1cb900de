//! Making, removing, renaming and touching a path.

use cap_std::fs::Dir;
use rustix::fs::{AtFlags, FileType, Mode, OFlags, Timespec, Timestamps, UTIME_NOW, UTIME_OMIT};

use crate::policy::GuestPath;
use crate::{
    Access, Call, Error,
    base::disk,
    policy::{Act, Refusal},
    sandbox::{
        cell::Cell,
        files::{
            bindings::{Attempt, Fault},
            descriptor::Content,
            lookups::open_on_disk,
            types::{DescriptorType, ErrorCode, NewTimestamp, OpenFlags},
            view::{Permit, refuse},
        },
        schedule,
    },
    terms::reserved,
    tools::Quantity,
};

impl Cell {
    pub(super) fn make_folder(&mut self, path: &GuestPath) -> Attempt<()> {
        // `mkdir -p` makes every folder on the way. That one exists is no refusal.
        let visible = self.look(&path.text, Access::Read)?.is_ok();
        if visible && self.stat_path(path, false).is_ok() {
            return Err(ErrorCode::Exist.into());
        }
        let permit = self.writable(&path.text)?;
        let (folder, name) = permit.parent(&self.call)?;
        self.call.spend(Quantity::Files, 1)?;
        Ok(rustix::fs::mkdirat(&folder, name, Mode::from_raw_mode(0o777))?)
    }

    pub(super) fn remove(&mut self, path: &GuestPath, is_folder: bool) -> Attempt<()> {
        let permit = self.movable(&path.text, "remove")?;
        if path.must_be_folder && !is_folder {
            return Err(self.stat_path(path, false).err().unwrap_or(ErrorCode::IsDirectory.into()));
        }
        let (folder, name) = permit.parent(&self.call)?;
        Ok(rustix::fs::unlinkat(&folder, name, if is_folder { AtFlags::REMOVEDIR } else { AtFlags::empty() })?)
    }

    pub(super) async fn rename(&mut self, from: &GuestPath, to: &GuestPath) -> Attempt<()> {
        let (source, target) = (self.movable(&from.text, "rename")?, self.movable(&to.text, "rename onto")?);
        // Scratch takes any name. Guests answer this by copying, and so each name is checked.
        if source.scratch != target.scratch {
            return Err(ErrorCode::CrossDevice.into());
        }
        let call = self.call.clone();
        let ((old_folder, old), (new_folder, new)) = (source.parent(&call)?, target.parent(&call)?);
        let cargo =
            match FileType::from_raw_mode(rustix::fs::statat(&old_folder, old, AtFlags::SYMLINK_NOFOLLOW)?.st_mode) {
                FileType::Directory => {
                    schedule::leave_shared_thread().await;
                    let room = GuestPath::MAX_DEPTH.saturating_sub(to.text.matches('/').count());
                    let folder =
                        disk::open_no_links(std::os::fd::AsFd::as_fd(&old_folder), old.as_ref(), OFlags::DIRECTORY)?;
                    fixed_in_place(&call, &folder.into(), &[old, new], room, source.scratch)?
                }
                _ if from.must_be_folder || to.must_be_folder => return Err(ErrorCode::NotDirectory.into()),
                FileType::RegularFile => None,
                _ => Some("it is a link or a special file".into()),
            };
        if let Some(why) = cargo {
            return Err(refuse(&call, Refusal::never(&why), Act("rename", &from.text)));
        }
        call.check_time()?;
        Ok(rustix::fs::renameat(&old_folder, old, &new_folder, new)?)
    }

    /// A path that may vanish or be replaced.
    fn movable(&mut self, path: &str, verb: &'static str) -> Attempt<Permit> {
        let permit = self.writable(path)?;
        let verdict = match (permit.scratch, verb) {
            (true, _) if path == "/scratch" => Err(Refusal::never("it is the cell's own")),
            // Only an empty folder can be removed, so nothing below it goes with it.
            (true, _) | (_, "remove") => Ok(()),
            (false, _) => self.call.grant().check_move(permit.real()),
        };
        verdict.map(|()| permit).map_err(|refusal| refuse(&self.call, refusal, Act(verb, path)))
    }

    pub(super) fn touch(&mut self, path: &GuestPath, accessed: NewTimestamp, modified: NewTimestamp) -> Attempt<()> {
        let permit = self.writable(&path.text)?;
        if self.stat_path(path, true)?.type_ == DescriptorType::Unknown {
            return Err(permit.refuse_special(&self.call));
        }
        let time = |time| {
            Ok::<_, Fault>(match time {
                NewTimestamp::NoChange => Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
                NewTimestamp::Now => Timespec { tv_sec: 0, tv_nsec: UTIME_NOW },
                NewTimestamp::Timestamp(at) => Timespec {
                    tv_sec: at.seconds.try_into().map_err(|_| ErrorCode::Overflow)?,
                    tv_nsec: at.nanoseconds.into(),
                },
            })
        };
        let times = Timestamps { last_access: time(accessed)?, last_modification: time(modified)? };
        let (folder, name) = permit.parent(&self.call)?;
        Ok(rustix::fs::utimensat(&folder, name, &times, AtFlags::SYMLINK_NOFOLLOW)?)
    }

    pub(super) fn refuse_to_link(&self, path: &GuestPath) -> Fault {
        refuse(
            &self.call,
            Refusal::never("a cell makes no links").instead("copy the file"),
            Act("make the link", &path.text),
        )
    }
}

/// Why a folder's content may not move: a relative link would lead elsewhere, and a reserved name would be renamed.
///
/// `names` are the folder's own, before and after the move.
fn fixed_in_place(call: &Call, folder: &Dir, names: &[&str], room: usize, any_name: bool) -> Attempt<Option<String>> {
    for entry in folder.entries()? {
        call.check_time()?;
        let entry = entry?;
        let (name, kind) = (entry.file_name(), disk::entry_type(&entry)?);
        let text = name.to_string_lossy();
        let room = room.checked_sub(1).ok_or(ErrorCode::NameTooLong)?;
        let is_reserved = names.iter().any(|folder| reserved::of_name(folder, &text).is_some());
        if kind.is_symlink() || (is_reserved && !any_name) {
            return Ok(Some(format!("it holds `{text}`, which is a link or a reserved name")));
        }
        if kind.is_dir() {
            let below = disk::open_no_links(std::os::fd::AsFd::as_fd(folder), name.as_ref(), OFlags::DIRECTORY)?;
            if let Some(why) = fixed_in_place(call, &below.into(), &[&text], room, any_name)? {
                return Ok(Some(why));
            }
        }
    }
    Ok(None)
}

/// Check that a call may write a file, and give the function that does. `path` is as a guest would name it.
pub(crate) fn save_output(
    call: &Call,
    cwd: &str,
    path: &str,
) -> crate::Result<impl FnOnce(&[u8]) -> crate::Result<()> + use<>> {
    let (base, relative) = path.strip_prefix('/').map_or((cwd, path), |path| ("/", path.trim_start_matches('/')));
    let path =
        GuestPath::join(base, relative).map_err(|_| Error::invalid("path", format!("`{path}` is not a path")))?.text;
    let permit =
        Permit::granted(call, &path, Access::Write).map_err(|refusal| call.refuse(refusal, Act("write", &path)))?;
    let call = call.clone();
    Ok(move |bytes: &[u8]| {
        let written =
            open_on_disk(&call, &permit, OpenFlags::CREATE | OpenFlags::TRUNCATE, true).and_then(
                |content| match content {
                    Some(Content::Disk(mut file, _)) => Ok(std::io::Write::write_all(&mut file, bytes)?),
                    _ => Err(ErrorCode::IsDirectory.into()),
                },
            );
        written.map_err(|fault| match fault {
            Fault::Code(code) => call
                .obstacle()
                .filter(|_| code == ErrorCode::Access)
                .unwrap_or_else(|| Error::failed("unwritable", format!("cannot write {path}: {}", code.name()))),
            Fault::Trap(trap) => trap.downcast().unwrap_or_else(|trap| Error::failed("unwritable", trap.to_string())),
        })
    })
}
