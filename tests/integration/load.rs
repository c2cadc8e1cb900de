//! Many calls at once. How quickly the well-behaved ones answer is for the benchmarks.

use std::time::Duration;

use futures::future::join_all;
use serde_json::json;
use skillcell::{Allow, ByteSize, ErrorKind, LimitSettings, Policy, Time};

use crate::support::{Project, act};

#[tokio::test]
async fn hogs_all_end_at_a_limit_and_another_session_is_served() {
    let project = Project::new();
    let host = project.host().total_memory(ByteSize(1 << 30)).build().unwrap();
    let hogs =
        host.session("hogs").limits(LimitSettings { time: Some(Time(Duration::from_secs(1))), ..Default::default() });
    let polite = host.session("polite");
    act(&polite, json!([])).await.into_result().unwrap();
    let habits = [json!([["spin", u64::MAX]]), json!([["sleep", 60_000]]), json!([["grow", 400], ["sleep", 60_000]])];
    let (hogged, served) =
        tokio::join!(join_all(habits.iter().cycle().take(32).map(|steps| act(&hogs, steps.clone()))), async {
            tokio::time::sleep(Duration::from_millis(200)).await;
            join_all((0..32).map(|_| act(&polite, json!([["count"]])))).await
        });
    let errors: Vec<_> = hogged.into_iter().map(|outcome| outcome.error.unwrap()).collect();
    assert!(errors.iter().all(|error| error.kind == ErrorKind::Limit), "{errors:?}");
    assert!(served.into_iter().all(|outcome| outcome.data == json!([{"ok": 1}])));
    // All that they held has been given back.
    host.shutdown().await;
    assert_eq!(act(&polite, json!([["grow", 400]])).await.error, None);
}

#[tokio::test]
async fn more_cells_than_the_pool_has_slots_all_run() {
    let project = Project::new();
    let session = project.host().build().unwrap().session("many").concurrency(100);
    let outcomes = join_all((0..100).map(|_| act(&session, json!([["sleep", 500], ["count"]])))).await;
    assert!(outcomes.iter().all(|outcome| outcome.data[1] == json!({"ok": 1})), "{outcomes:?}");
}

#[test]
fn each_calling_thread_gets_fresh_cells_that_a_limit_stops() {
    let project = Project::new();
    let limits = LimitSettings { time: Some(Time(Duration::from_secs(1))), ..Default::default() };
    let session = project.host().build().unwrap().session("threads").concurrency(100).limits(limits);
    let calls = || async {
        // More at once than a thread's own pool holds.
        let outcomes = join_all((0..12).map(|_| act(&session, json!([["sleep", 50], ["count"]])))).await;
        assert!(outcomes.iter().all(|outcome| outcome.data[1] == json!({"ok": 1})), "{outcomes:?}");
        assert_eq!(act(&session, json!([["spin", u64::MAX]])).await.error.unwrap().kind, ErrorKind::Limit);
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(calls())
            });
        }
    });
}

#[tokio::test]
async fn dropping_a_call_stops_the_guest_and_removes_its_scratch_folder() {
    let project = Project::new();
    let host = project.host().policy(Policy::default().write("out")).build().unwrap();
    std::fs::create_dir(project.root.join("out")).unwrap();
    let (session, scratch) =
        (host.session("impatient"), || project.root.join("home/cache/scratch").read_dir().unwrap().count());
    let call = act(&session, json!([["write", "/scratch/f", "x"], ["write", "out/started", ""], ["spin", u64::MAX]]));
    let started = async {
        while !project.root.join("out/started").exists() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        assert_eq!(scratch(), 1);
    };
    tokio::select! {
        outcome = call => panic!("{outcome:?}"),
        () = started => {}
    }
    host.shutdown().await;
    assert_eq!(scratch(), 0);
}

#[tokio::test]
async fn a_host_full_of_waiting_parents_does_not_deadlock() {
    let project = Project::new();
    let tools = Allow { tools: vec!["*".parse().unwrap()], ..Allow::default() };
    let session =
        project.host().policy(Policy::default().allow(&tools)).build().unwrap().session("parents").concurrency(2);
    let nested = json!([["call", "look", {"steps": [["sleep", 10], ["count"]]}]]);
    let outcomes = join_all((0..20).map(|_| act(&session, nested.clone()))).await;
    assert!(outcomes.iter().all(|outcome| outcome.data[0]["ok"][1] == json!({"ok": 1})), "{outcomes:?}");
}

#[tokio::test]
async fn appends_from_calls_at_once_are_all_kept() {
    let project = Project::new();
    project.write("log", "");
    let session = project.host().policy(Policy::default().write(&project.root)).build().unwrap().session("writers");
    join_all((0..4).map(|_| act(&session, json!(vec![["append", "log", "x"]; 5000])))).await;
    assert_eq!(std::fs::read(project.root.join("log")).unwrap().len(), 20_000);
}
