use serde_json::json;

use crate::{
    Result,
    cli::{
        common::{Common, block_on},
        output,
        progress::Spinner,
    },
};

#[derive(clap::Args)]
pub(super) struct Doctor {}

impl Doctor {
    pub fn run(self, common: &Common) -> Result<u8> {
        let (host, spinner) = (common.host()?, Spinner::start("Trying this machine"));
        let checks = block_on(&host, host.doctor())??;
        drop(spinner);
        output::either(common.json, &json!({"checks": checks}), || {
            let mut lines = String::new();
            for check in &checks {
                lines += &format!("{:<4}{:<23}{}\n", if check.works { "ok" } else { "no" }, check.name, check.detail);
                lines.extend(check.fix.iter().map(|fix| format!("{:27}fix: {fix}\n", "")));
            }
            lines
        })
    }
}
