//! `bash`, and the utilities that come from bashkit. Its first argument says which.

mod files;
mod flags;

use std::{process::exit, sync::Arc};

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let [name, arguments @ ..] = arguments.as_slice() else { unreachable!("the host gives every program its name") };
    if let Some(flag) = flags::first_unknown(name, arguments) {
        eprintln!("{name}: invalid option '{flag}': the sandbox's {name} does not have it");
        exit(2);
    }
    let files = files::Files { lists_only_names: matches!(name.as_str(), "bash" | "sh") };
    exit(bashkit::Bash::run_as(name, arguments, Arc::new(files)))
}
