//! The flags that grant, for one command or in a rule.

use std::path::{Path, PathBuf};

use crate::{
    Access, Allow, ByteSize, Cause, Error, HostPattern, Result, SecretScope, Time, ToolGlob, VariableName, base::disk,
    terms::reserved,
};

#[derive(clap::Args, Clone, Default)]
pub(super) struct GrantFlags {
    /// Allow reading this folder or file
    #[arg(long, global = true, value_name = "PATH", help_heading = "Grants")]
    pub read: Vec<PathBuf>,
    /// Allow reading and writing this folder or file
    #[arg(long, global = true, value_name = "PATH", help_heading = "Grants")]
    pub write: Vec<PathBuf>,
    /// Allow HTTPS to this host, such as api.example.com, *.example.com or 'GET api.github.com/repos/acme'
    #[arg(long, global = true, value_name = "HOST", help_heading = "Grants")]
    pub net: Vec<HostPattern>,
    /// Hand over this environment variable
    #[arg(long, global = true, value_name = "NAME", help_heading = "Grants")]
    pub env: Vec<String>,
    /// Let this variable's value go to this host, without the skill seeing it
    #[arg(long, global = true, value_name = "NAME@HOST", help_heading = "Grants")]
    pub secret: Vec<String>,
    /// Let skills call these tools, such as 'github__get_*'
    #[arg(long = "tool", global = true, value_name = "GLOB", help_heading = "Grants")]
    pub tools: Vec<ToolGlob>,
    /// Run scripts and command lines with this machine's own programs, confined to the same grant
    #[arg(long, global = true, help_heading = "Grants")]
    pub native: bool,
    /// Wall time for a call [default: 30s]
    #[arg(long, global = true, value_name = "TIME", help_heading = "Grants")]
    pub timeout: Option<Time>,
    /// Memory for a call [default: 512MiB]
    #[arg(long, global = true, value_name = "SIZE", help_heading = "Grants")]
    pub memory: Option<ByteSize>,
}

impl GrantFlags {
    pub fn parse(&self) -> Result<Allow> {
        // Parsed here, since the argument parser's own message would repeat a value typed by mistake.
        let bad = |flag: &str, why| Error::invalid(Cause::Usage, format!("{flag}: {why}"));
        let mut allow =
            Allow { net: self.net.clone(), tools: self.tools.clone(), native: self.native, ..Allow::default() };
        (allow.limits.time, allow.limits.memory) = (self.timeout, self.memory);
        allow.read = self.read.iter().map(|path| typed_path(path)).collect::<Result<_>>()?;
        allow.write = self.write.iter().map(|path| typed_path(path)).collect::<Result<_>>()?;
        allow.env = self.env.iter().map(|name| name.parse().map_err(|why| bad("--env", why))).collect::<Result<_>>()?;
        for secret in &self.secret {
            let (name, host) = secret
                .split_once('@')
                .ok_or_else(|| bad("--secret", "write NAME@HOST; the value comes from the variable NAME".into()))?;
            let name: VariableName = name.parse().map_err(|why| bad("--secret", why))?;
            let host =
                HostPattern::parse(host).map_err(|why| bad("--secret", format!("after the `@` is no host; {why}")))?;
            let secrets = vec![(name, SecretScope { hosts: vec![host], query: false })];
            allow.add(&Allow { secrets, ..Allow::default() });
        }
        Ok(allow)
    }
}

pub(super) fn typed_path(path: &Path) -> Result<PathBuf> {
    Ok(disk::from_typed(path, &disk::absolute(".".as_ref())?, std::env::home_dir().as_deref()))
}

/// A typing mistake in a grant should not show up later as a puzzling refusal.
pub(super) fn check_exists(path: &Path, access: Access) -> Result<()> {
    let needed = if access == Access::Write { path.parent().unwrap_or(path) } else { path };
    // A hint does not tell what a sealed folder holds, and must work all the same.
    let needed = path.to_str().and_then(reserved::sealed_folder_above).map_or(needed, Path::new);
    if needed.exists() {
        Ok(())
    } else {
        Err(Error::invalid(Cause::Usage, format!("{} does not exist, so it cannot be granted", needed.display())))
    }
}
