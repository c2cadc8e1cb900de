//! `cargo bench -- [FILTER] [--skills DIR] [--routing DIR] [--model DIR] [--act COMMAND] [--eryx PYTHON] [--binary FILE]`
//!
//! Each figure stands beside a peer or a floor, taken in turns with it in the same run.

mod bench;
mod cells;
mod features;
mod hosts;
mod inputs;
mod mcp;
mod native;
mod peers;
mod ranking;
mod servers;
mod shell;
#[path = "../stock/mod.rs"]
mod stock;

use bench::Bench;

type Group = (&'static str, fn(&mut Bench));

const GROUPS: [Group; 20] = [
    ("cell", cells::fresh_cell),
    ("files", cells::files),
    ("changes", hosts::changes),
    ("packages", hosts::packages),
    ("tenants", hosts::tenants),
    ("python-api", hosts::python_api),
    ("process", cells::process),
    ("memory", cells::memory),
    ("load", cells::load),
    ("cores", cells::cores),
    ("plans", cells::plans),
    ("list", peers::list),
    ("mcp", peers::mcp),
    ("python", peers::python),
    ("python-jobs", peers::python_jobs),
    ("shell", shell::command_lines),
    ("native", native::cell),
    ("gateway", peers::gateway),
    ("ranking", ranking::run),
    ("features", features::run),
];

fn main() {
    let args: Vec<_> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if let [flag, tools] = &args[..]
        && flag == servers::FLAG
    {
        return servers::echo(tools);
    }
    let filter = args.first().filter(|arg| !arg.starts_with("--")).cloned().unwrap_or_default();
    let mut bench = Bench::new(args);
    for (name, group) in GROUPS
        .iter()
        .filter(|(name, _)| filter.is_empty() || filter.split(',').any(|wanted| wanted.split(':').next() == Some(name)))
    {
        println!("\n## {name}");
        group(&mut bench);
    }
}
