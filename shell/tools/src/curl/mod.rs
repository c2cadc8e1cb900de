//! `curl`, with its common flags. The broker makes the request, so hosts, limits and secrets are as for any cell.

mod body;
mod exchange;
mod failure;
mod flags;
mod report;
mod request;
mod transfer;

use clap::Parser;

use self::{failure::Failure, flags::Flags};

pub fn run(words: &[&str]) -> i32 {
    system::ignore_sigpipe();
    let flags = Flags::try_parse_from(words).unwrap_or_else(|error| error.exit());
    let mut code = 0;
    for (index, address) in flags.addresses.iter().chain(&flags.url).enumerate() {
        code = transfer::fetch(&flags, address, index).err().map_or(0, |Failure { code, message }| {
            if flags.show_error || !flags.silent {
                eprintln!("curl: ({code}) {message}");
            }
            code
        });
    }
    code
}
