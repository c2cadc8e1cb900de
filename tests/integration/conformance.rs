use std::process::Command;

use serde_json::Value;

use crate::support::{BINARY, Project};

fn run(args: &[&str]) -> (Option<i32>, Value) {
    let output = Command::new(BINARY).args(["conformance", "--json"]).args(args).output().unwrap();
    (output.status.code(), serde_json::from_slice(&output.stdout).unwrap())
}

fn cases<'a>(report: &'a Value, status: &str) -> Vec<&'a Value> {
    report["cases"].as_array().unwrap().iter().filter(|case| case["status"] == status).collect()
}

#[test]
fn every_promise_holds() {
    let junit = Project::new();
    let file = junit.root.join("report.xml");
    let (code, report) = run(&["--junit", file.to_str().unwrap()]);
    assert_eq!(cases(&report, "failed"), [] as [&Value; 0]);
    assert_eq!((code, &report["not_applicable"]), (Some(0), &0.into()));
    let passed = cases(&report, "passed");
    (1..=12).for_each(|promise| {
        assert!(passed.iter().any(|case| case["promise"] == promise), "promise {promise} has no case")
    });
    assert_eq!(std::fs::read_to_string(file).unwrap().matches("<testcase ").count(), passed.len());
}

#[test]
fn a_stock_embedding_passes_some_cases_and_fails_others() {
    let (code, report) = run(&["--runtime", "stock", "climbs out"]);
    assert_eq!(code, Some(0), "{report}");
    let (code, report) = run(&["--runtime", "stock", "--fail-fast", "sealed"]);
    assert_eq!((code, cases(&report, "failed").len()), (Some(1), 1), "{report}");
}

#[test]
fn a_case_that_changes_something_unsaid_fails() {
    let project = Project::new();
    let twin = "promise: 4, twin: {files: {}}, files: {out: [folder]}, policy: {defaults: {write: [out]}}";
    project.write(
        "cases/a.yaml",
        format!("- {{name: writes, {twin}, do: [{{probe: [[write, $root/out/f, x]], refused: {{exit_code: 0}}}}]}}"),
    );
    let (_, report) = run(&["--cases", project.root.join("cases").to_str().unwrap()]);
    let failures: Vec<_> = cases(&report, "failed").iter().map(|case| case["failure"].as_str().unwrap()).collect();
    assert!(failures[0].contains("out/f"), "{failures:?}");
}
