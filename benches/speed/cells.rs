//! Cells through the library, against a stock embedding.

use std::time::{Duration, Instant};

use futures::future::join_all;
use serde_json::{Value, json};
use skillcell::{Allow, Host, LimitSettings, Policy, Session, Time, ToolDefinition};
use wasmtime::component::Component;

use crate::{
    bench::{Bench, guest, megabytes, peak, percentile, race, report, run, time},
    inputs,
    stock::{self, Stock},
};

const HELLO: &str = r#"{"message":"hello"}"#;

fn component() -> Component {
    Component::from_file(&stock::engine(), guest("echo/skill.wasm")).unwrap()
}

pub fn stock() -> Stock {
    Stock::new(&component())
}

pub fn any_tool() -> Policy {
    Policy::default().allow(&Allow { tools: vec!["*".parse().unwrap()], ..Allow::default() })
}

fn echo(bench: &Bench) -> Session {
    bench.host().skills(guest("echo")).policy(Policy::default().read(".")).build().unwrap().session("bench")
}

pub async fn call(session: &Session, tool: &str, input: Value) -> Value {
    session.call(tool, input).await.into_result().unwrap()
}

pub fn fresh_cell(bench: &mut Bench) {
    let (session, stock, runtime) = (echo(bench), stock(), &bench.runtime);
    let times =
        race([&mut || drop(runtime.block_on(call(&session, "echo__echo", json!({"message": "hello"})))), &mut || {
            drop(runtime.block_on(stock.call("echo", HELLO, None)))
        }]);
    report("A fresh cell, every guard on", "stock embedding", times);
}

pub fn files(bench: &mut Bench) {
    let (session, stock, runtime, folder) = (echo(bench), stock(), &bench.runtime, inputs::files(bench, 1000));
    let input = json!({"path": folder});
    let times = race([&mut || drop(runtime.block_on(call(&session, "echo__read-all", input.clone()))), &mut || {
        drop(runtime.block_on(stock.call("read-all", &input.to_string(), Some(&folder))))
    }]);
    report("A guest reads 1,000 files", "stock preopens, in line", times);
}

fn bare_host() -> String {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo.args(["bench", "--bench", "bare-host", "--no-run", "--quiet", "--message-format=json"]);
    let built = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).stderr(std::process::Stdio::inherit()).output().unwrap();
    let mut messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter::<Value>().map(Result::unwrap);
    let own = messages.find(|message| message["target"]["name"] == "bare-host").expect("bare-host did not build");
    own["executable"].as_str().unwrap().into()
}

pub fn process(bench: &mut Bench) {
    let bare = bench.install(&bare_host());
    let compiled = bench.write("echo.cwasm", component().serialize().unwrap());
    let mut ours = bench.skillcell(&["call", "echo__echo", HELLO, "--read", ".", "--skills", &guest("echo")]);
    let mut floor = bench.program(bare, &[compiled.to_str().unwrap(), "echo", HELLO]);
    report("`skillcell call`, whole process", "bare host", race([&mut || run(&mut ours), &mut || run(&mut floor)]));
    let mut idle = bench.skillcell(&["--version"]);
    report("`skillcell --version`", "bare host", race([&mut || run(&mut idle), &mut || run(&mut floor)]));
    let activate =
        |count| bench.skillcell(&["activate", "skill-7", "--skills", inputs::skills(bench, count).to_str().unwrap()]);
    let [mut few, mut many] = [10, 10_000].map(activate);
    report(
        "`activate` among 10,000 skills, whole process",
        "among 10",
        race([&mut || run(&mut many), &mut || run(&mut few)]),
    );
}

pub fn memory(bench: &mut Bench) {
    let session = echo(bench);
    let after = |calls| {
        (0..calls)
            .for_each(|_| drop(bench.runtime.block_on(call(&session, "echo__echo", json!({"message": "hello"})))));
        megabytes("self", "VmRSS")
    };
    println!(
        "| Resident after 1,000 calls, and after 100,000 more | {:.1} MB | {:.1} MB | |",
        after(1000),
        after(100_000)
    );
}

pub fn load(bench: &mut Bench) {
    let host = bench.host().skills(guest("probe")).skills(guest("echo")).build().unwrap();
    let hogs =
        host.session("hogs").limits(LimitSettings { time: Some(Time(Duration::from_secs(1))), ..Default::default() });
    let polite = host.session("polite");
    let habits = [
        json!([["spin", u64::MAX]]),
        json!([["sleep", 60_000]]),
        json!([["grow", 400], ["spin", u64::MAX]]),
        json!([["grow-at-once", 400]]),
    ];
    bench.runtime.block_on(async {
        (
            call(&polite, "echo__echo", json!({"message": ""})).await,
            call(&hogs, "probe__act", json!({"steps": []})).await,
        )
    });
    let (end, mut waits) = (Instant::now() + Duration::from_secs(5), Vec::new());
    let hog = async |steps: &Value| {
        while Instant::now() < end {
            let _ = hogs.call("probe__act", json!({"steps": steps})).await;
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    // Each call is timed from when it was due, so that a stall counts against every call that it delays.
    let caller = async |_| {
        let (mut due, mut waits) = (Instant::now(), Vec::new());
        while due < end {
            tokio::time::sleep_until(due.into()).await;
            call(&polite, "echo__echo", json!({"message": "hello"})).await;
            waits.push(due.elapsed().as_secs_f64());
            due += Duration::from_millis(20);
        }
        waits
    };
    let most = peak(|| {
        waits = bench.runtime.block_on(async {
            tokio::join!(join_all(habits.iter().cycle().take(32).map(hog)), join_all((0..32).map(caller))).1.concat()
        })
    });
    println!(
        "| 32 callers beside 32 hogs: median, 99th percentile, peak | {} | {} | {most:.0} MB |",
        time(percentile(waits.clone(), 50)),
        time(percentile(waits, 99))
    );
}

/// Two hosts share nothing, and so show what the machine's second core can give.
pub fn cores(bench: &mut Bench) {
    const CALLS: usize = 4000;
    let [host, other] = [(); 2].map(|()| bench.host().skills(guest("echo")).build().unwrap());
    let thread_for_each = |hosts: &[&Host]| {
        std::thread::scope(|scope| {
            for host in hosts {
                let session = host.session("worker");
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
                let echo = move |_| drop(runtime.block_on(call(&session, "echo__echo", json!({"message": "hello"}))));
                scope.spawn(move || (0..CALLS / hosts.len()).for_each(echo));
            }
        });
    };
    let (mut alone, mut shared, mut apart) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..7 {
        let [one, two, two_hosts] =
            race([&mut || thread_for_each(&[&host]), &mut || thread_for_each(&[&host, &host]), &mut || {
                thread_for_each(&[&host, &other])
            }]);
        alone.push(one);
        shared.push(two);
        apart.push(two_hosts);
    }
    let [one, two, two_hosts] = [alone, shared, apart].map(|times| CALLS as f64 / percentile(times, 50));
    println!("| Calls a second on two cores, and on one | {two:.0} | {one:.0} | {:.2}× |", two / one);
    println!("| The same with a host for each core | {two_hosts:.0} | {one:.0} | {:.2}× |", two_hosts / one);
}

pub fn plans(bench: &mut Bench) {
    let skills = [inputs::composite(bench, "waits", "app__wait", 5), inputs::composite(bench, "quick", "app__now", 20)];
    let wait = async |input, _| {
        tokio::time::sleep(Duration::from_millis(100)).await;
        Ok(input)
    };
    let builder = skills.iter().fold(bench.host(), |builder, skill| builder.skills(skill)).policy(any_tool());
    let host = builder
        .tool("app", ToolDefinition::new("wait", ""), wait)
        .tool("app", ToolDefinition::new("now", ""), async |input, _| Ok(input))
        .build()
        .unwrap();
    let session = host.session("bench");
    let once = |tool| drop(bench.runtime.block_on(call(&session, tool, json!({"message": "hello"}))));
    report(
        "Five sub-calls that each wait 100 ms",
        "one",
        race([&mut || once("waits__all"), &mut || once("app__wait")]),
    );
    let [composite] = race([&mut || once("quick__all")]);
    println!("| A declared composite, for each sub-call, the gate included | {} | | |", time(composite / 20.0));
}
