//! Command lines, against the machine's own bash and tools.

use std::{fs, process::Stdio};

use serde_json::json;
use skillcell::{Exec, Policy};

use crate::{
    bench::{Bench, megabytes, peak, race, report, run},
    inputs,
    mcp::{self, Client},
};

const SMALL: &str = "grep ba small.txt | cut -d' ' -f2 | sort -u";
const LARGE: &str = "grep ba large.txt | cut -d' ' -f2 | wc -c";
const OTHERS: [(&str, &str); 5] = [
    ("`jq` on a small file", "jq -r '.[].name' small.json | sort | head -n 3"),
    ("A loop of 100 pipelines", "for i in {1..100}; do x=$(echo $i | tr 1 2); done"),
    ("A loop of built-ins", "for ((i = 0; i < 50000; i++)); do n=$((n + i)); done"),
    (
        "`sed`, `awk` and `sort` on 10 MB",
        "head -c 10000000 large.txt | sed s/ba/x/ | awk '{print $2}' | sort | uniq | wc -l",
    ),
    ("`grep -r` in 1,000 files", "grep -rl bacefo files-1000 | wc -l"),
];

pub fn command_lines(bench: &mut Bench) {
    let lines = |count| (0..count).map(|line| inputs::words(line, 14) + "\n").collect::<String>();
    let megabyte = lines(10_205);
    let people: Vec<_> = (0..50).map(|id| json!({"id": id, "name": inputs::words(id, 2)})).collect();
    bench.write("small.txt", lines(200));
    bench.write("small.json", json!(people).to_string());
    inputs::files(bench, 1000);
    let (large, skill) = (bench.write("large.txt", megabyte.repeat(100)), inputs::scripts(bench));

    let host = bench.audited_host().skills(&skill).policy(Policy::default().read("."));
    let session = host.build().unwrap().session("bench");
    let in_host = |line: &str| {
        let result = bench.runtime.block_on(session.exec(Exec::command("scripts", line)));
        assert!(result.exit_code == 0 && result.stderr.is_empty(), "{line}: {result:?}");
        result.stdout
    };
    let bash = |line: &str| {
        let mut command = bench.program("bash", &["-c", line]);
        command.env("LC_ALL", "C.UTF-8");
        command
    };
    let compare = |what: &str, line: &str| {
        assert_eq!(in_host(line), bash(line).stdout(Stdio::piped()).output().unwrap().stdout);
        report(what, "`bash -c`", race([&mut || drop(in_host(line)), &mut || run(&mut bash(line))]));
    };

    compare("Three stages over 200 lines, in a running host", SMALL);
    let mut server = Client::start(&mut bench.skillcell(&["serve", "--skills", "scripts", "--read", "."]));
    let call = mcp::call("exec", &json!({"skill": "scripts", "command": SMALL}));
    let mut over_mcp = || server.request("tools/call", &call);
    report("The same over MCP", "`bash -c`", race([&mut over_mcp, &mut || run(&mut bash(SMALL))]));
    let mut ours = bench.skillcell(&["exec", "./scripts", "--read", ".", "--command", SMALL]);
    report("The same, whole process", "`bash -c`", race([&mut || run(&mut ours), &mut || run(&mut bash(SMALL))]));

    compare("Three stages over 100 MB", LARGE);
    OTHERS.iter().for_each(|(what, line)| compare(what, line));
    for size in [1, 100] {
        fs::write(&large, megabyte.repeat(size)).unwrap();
        let before = megabytes("self", "VmRSS");
        let added = peak(|| drop(in_host(LARGE))) - before;
        println!("| Memory added by three stages over {size} MB | {added:.1} MB |");
    }
}
