//! The probe as a native program. It is the `skillcell` binary under another name, so it is there on any machine.

mod acts;
#[cfg(target_os = "linux")]
mod calls;
#[cfg(target_os = "linux")]
mod linux;

use std::process::ExitCode;

pub(super) const NAME: &str = "skillcell-probe";

/// What the probe said as it crashed, if a case gave it a verb that it does not have.
pub(super) fn unknown_verb(seen: &serde_json::Value) -> Option<&str> {
    let mut said = [&seen["stderr"], &seen["error"]["message"]].into_iter().filter_map(|text| text.as_str());
    said.find_map(|text| text[text.find("the probe has no verb")?..].lines().next())
}

/// Act as the probe if this process was started as one.
pub(crate) fn serve_as_probe() -> Option<ExitCode> {
    #[cfg(target_os = "linux")]
    let platform = linux::take;
    #[cfg(not(target_os = "linux"))]
    let platform: acts::Platform = |_| Ok(None);
    let mut words = std::env::args_os();
    std::path::Path::new(&words.next()?).ends_with(NAME).then_some(())?;
    let taken = acts::take_all(&words.next().unwrap_or_default().to_string_lossy(), platform);
    Some(if taken.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
