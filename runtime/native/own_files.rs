//! The files that a native cell has in place of the machine's, which would tell too much or lead nowhere.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use crate::{
    Call, HostPattern,
    base::text::shell_word,
    broker::files::MadeUp,
    native::{NativeProgram, git},
};

/// Where Debian, Red Hat and Alpine keep the authorities that they trust.
pub(super) const AUTHORITY: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

pub(super) const HOST_NAME: &str = "cell";

#[derive(Default)]
pub(super) struct OwnFiles(pub BTreeMap<&'static str, MadeUp>);

impl OwnFiles {
    /// `authority` gives the certificate of the cell's proxy, as PEM.
    pub fn new(program: &NativeProgram, call: &Call, authority: impl Fn() -> String + Clone + Send + 'static) -> Self {
        let mut files = Self::default();
        files.add_accounts(program.machine.user().unwrap_or("/scratch"));
        files.add("/etc/hosts", format!("127.0.0.1 localhost {HOST_NAME}\n"));
        files.add("/etc/resolv.conf", "nameserver 127.0.0.1\n".into());
        files.add("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n".into());
        for path in AUTHORITY {
            files.add_later(path, authority.clone());
        }
        let (machine, grant) = (program.machine.clone(), call.grant().clone());
        let of_user = Arc::new(LazyLock::new(move || git::UsersSettings::read(&machine, &grant)));
        let (for_settings, for_ignored) = (of_user.clone(), of_user);
        files.add_later("/etc/gitconfig", move || for_settings.for_cell());
        files.add_later(git::IGNORED, move || for_ignored.ignored());
        files.add_python(program, call);
        if program.packages.node_modules.is_some() && program.machine.find("npm").is_some() {
            files.add("/skillcell/bin/npm", include_str!("in_cell/npm.sh").into());
        }
        files
    }

    pub fn add(&mut self, path: &'static str, text: String) {
        self.add_later(path, move || text);
    }

    fn add_later(&mut self, path: &'static str, text: impl FnOnce() -> String + Send + 'static) {
        self.0.insert(path, MadeUp::new(Box::new(|| text().into_bytes().into())));
    }

    fn add_accounts(&mut self, home: &str) {
        let (name, user, group) =
            (user_name(), rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
        self.add("/etc/passwd", format!("{name}:x:{user}:{group}::{home}:/bin/bash\n"));
        self.add("/etc/group", format!("{name}:x:{group}:\n"));
    }

    fn add_python(&mut self, program: &NativeProgram, call: &Call) {
        let Some(python) = program.python() else { return };
        // A script that sets `PYTHONPATH` must not lose the skill's packages.
        let starter = format!(
            "#!/bin/sh\nPYTHONPATH=${{PYTHONPATH:+$PYTHONPATH:}}/skillcell/python exec {} \"$@\"\n",
            shell_word(&python.to_string_lossy())
        );
        self.add("/skillcell/bin/python", starter.clone());
        self.add("/skillcell/bin/python3", starter);
        for path in ["/skillcell/bin/pip", "/skillcell/bin/pip3"] {
            self.add(path, "#!/bin/sh\nexec /skillcell/bin/python3 -m pip \"$@\"\n".into());
        }
        self.add("/skillcell/python/sitecustomize.py", include_str!("in_cell/sitecustomize.py").into());
        self.add("/skillcell/python/certifi.py", include_str!("in_cell/certifi.py").into());
        let granted = &call.grant().summary().net;
        let reaches_pypi =
            "pypi.org".parse().is_ok_and(|pypi: HostPattern| granted.iter().any(|host| host.covers(&pypi)));
        if !(reaches_pypi && program.machine.find("uv").is_some()) {
            self.add("/skillcell/bin/uv", include_str!("in_cell/uv.sh").into());
        }
    }
}

pub(super) fn user_name() -> String {
    if rustix::process::geteuid().is_root() { "root" } else { "user" }.into()
}
