//! The conformance probe as a plain command, which any WASI 0.2 runtime can run.
//! Its argument is the steps as JSON, and it prints a line for each.

#[path = "../../../runtime/conformance/probe/acts.rs"]
mod acts;
mod wasi;

fn main() -> serde_json::Result<()> {
    acts::take_all(&std::env::args().nth(1).unwrap_or_default(), wasi::take)
}
