//! How often `search` finds the right tool, and `route` runs it. `--routing DIR` holds `skill-tools.json` and `queries.jsonl`.

use std::{fs, path::Path};

use serde_json::{Value, json};
use skillcell::{Home, RouteOptions, Session};

use crate::{
    bench::{self, Bench, race, time},
    servers,
};

pub fn run(bench: &mut Bench) {
    let Some(data) = bench.option("--routing").map(Path::new) else {
        return println!("NOT MEASURED: give `--routing DIR`");
    };
    let queries: Vec<Value> = fs::read_to_string(data.join("queries.jsonl"))
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let (cache, home) = (data.join("skill-tools.json"), bench.root.join("ranking-home"));
    let mut large: Value = serde_json::from_slice(&fs::read(&cache).unwrap()).unwrap();
    let tools: Vec<_> = large["tools"].as_object().unwrap().clone().into_iter().collect();
    large["tools"] = tools
        .iter()
        .cycle()
        .take(2000)
        .enumerate()
        .map(|(number, (name, tool))| (format!("s{}__{name}", number / tools.len()), json!(tool)))
        .collect();
    let large = bench.write("2000-tools.json", large.to_string());
    let open = |cache: &Path| {
        bench
            .host()
            .home(Home::at(&home).unwrap())
            .skills(bench.root.join("user"))
            .tool_cache(cache)
            .build()
            .unwrap()
            .session("bench")
    };
    let measure = |how: &str| {
        let search = |session: &Session, query: &Value| session.search(query["query"].as_str().unwrap(), 5).unwrap();
        let (session, large, mut next) = (open(&cache), open(&large), queries.iter().cycle());
        let ranks: Vec<_> = queries
            .iter()
            .filter_map(|query| search(&session, query).iter().position(|found| query["tool"] == found.name))
            .collect();
        let share = |count: usize| 100.0 * count as f64 / queries.len() as f64;
        let [each] = race([&mut || drop(search(&large, next.next().unwrap()))]);
        let first = share(ranks.iter().filter(|rank| **rank == 0).count());
        println!(
            "| {how}: first; in the first five; a query at 2,000 tools | {first:.1}% | {:.1}% | {} |",
            share(ranks.len()),
            time(each)
        );
        let one_text = json!({"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]});
        for (kind, schema) in [("no parameters", json!({"type": "object"})), ("a required `query`", one_text)] {
            let (ran, right) = routed(bench, &home, &tools, &schema, &queries);
            println!("| {how}, tools with {kind}: `route` runs; is right | {ran} ({:.1}%) | {right} |", share(ran));
        }
    };
    measure("BM25");
    let from = bench.option("--model").into_iter().flat_map(|folder| ["--from", folder]);
    bench::run(bench.skillcell(&["setup", "embeddings"]).args(from).env("SKILLCELL_HOME", &home));
    measure("With all-MiniLM-L6-v2");
}

/// How many of the queries would run a tool, and how many the right one, if all were read-only and had this schema.
fn routed(bench: &Bench, home: &Path, tools: &[(String, Value)], schema: &Value, queries: &[Value]) -> (usize, usize) {
    let listed = |(name, tool): &(String, Value)| {
        let marks = json!({"readOnlyHint": true});
        json!({"name": name, "description": tool["description"], "inputSchema": schema, "annotations": marks})
    };
    let list = bench.write("listed.json", json!({"tools": tools.iter().map(listed).collect::<Vec<_>>()}).to_string());
    let server = json!({"command": std::env::current_exe().unwrap(), "args": [servers::FLAG, list]});
    let config = bench.write("routing.json", json!({"mcpServers": {"zz": server}}).to_string());
    let builder = bench.host().home(Home::at(home).unwrap()).skills(bench.root.join("user"));
    let host = builder.upstreams(config).build().unwrap();
    bench.runtime.block_on(async {
        host.refresh_server("zz").await.unwrap();
        let (session, mut ran, mut right) = (host.session("bench"), 0, 0);
        for query in queries {
            let options = RouteOptions { dry_run: true, ..Default::default() };
            let decision = session.route(query["query"].as_str().unwrap(), options).await.data;
            if decision["would_run"] == true {
                ran += 1;
                right += usize::from(decision["tool"] == format!("zz__{}", query["tool"].as_str().unwrap()));
            }
        }
        host.shutdown().await;
        (ran, right)
    })
}
