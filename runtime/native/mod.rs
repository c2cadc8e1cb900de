//! The native cell: the machine's own programs in namespaces of their own, with the broker for their files and network.

mod environment;
mod git;
#[cfg(target_os = "linux")]
mod linux;
mod own_files;
mod program;

#[cfg(target_os = "linux")]
use linux as system;
pub(crate) use program::{NativeHost, NativeProgram, PackageFolders};
pub(crate) use system::has_cgroup;

#[cfg(not(target_os = "linux"))]
mod system {
    use crate::{Call, Error, Result, engine::Launch, native::NativeProgram};

    fn linux_only() -> Error {
        super::program::cannot_be_made("it needs Linux").hint("run skillcell in a Linux virtual machine")
    }

    pub(super) async fn run(_: &NativeProgram, _: &Call, _: Launch) -> Result<i32> {
        Err(linux_only())
    }

    pub(crate) fn has_cgroup() -> bool {
        false
    }
}
