//! What an embedder gets without the command.

use serde_json::json;
use skillcell::{Answer, Cause, Exec, Home, Host, Need, Permission, Policy, Remedy};

use crate::support::{Project, act, repository};

#[tokio::test]
async fn a_host_that_names_no_compiler_compiles_all_the_same() {
    let project = Project::new();
    let home = Home::at(project.root.join("home")).unwrap();
    let host = Host::builder().home(home).skills(repository("tests/guests/probe")).build().unwrap();
    assert_eq!(act(&host.session("test"), json!([["count"]])).await.into_result().unwrap(), json!([{"ok": 1}]));
}

#[tokio::test]
async fn errors_and_denials_carry_their_remedies_as_values() {
    let project = Project::new();
    let file = project.write("notes/a.txt", "text");
    project.write("skills/demo/SKILL.md", "---\nname: demo\ndescription: A script.\n---\n");
    project.write("skills/demo/main.py", "print(1)");
    let session = project.host().build().unwrap().session("test");

    let denial = act(&session, json!([["read", file]])).await.denials.remove(0);
    let (skill, value) = (Some("probe".into()), file.to_str().unwrap().into());
    assert_eq!(denial.remedy, Some(Remedy::Allow { skill, permission: Permission::Read, value, commands: false }));

    let error = session.exec(Exec::file("demo", "main.py")).await.error.unwrap();
    assert_eq!((error.cause, error.code), (Cause::NoPython, "no-python"));
    assert_eq!(error.remedy.as_deref(), Some(&Remedy::SetUpPython { again: false }));
}

#[tokio::test]
async fn a_calls_changes_are_shown_and_undone_by_their_id() {
    let project = Project::new();
    let file = project.write("out/a.txt", "old");
    let host = project.host().policy(Policy::default().write("out")).build().unwrap();
    let id = act(&host.session("test"), json!([["write", file, "new"]])).await.changes.id.unwrap();

    let past = host.changes(Some(&id)).unwrap();
    let (_, versions) = past.versions().next().unwrap();
    let contents = [versions.before, versions.after].map(|version| version.unwrap().content.unwrap());
    assert_eq!(contents, [b"old", b"new"]);
    assert!(host.undo(Some(&id)).unwrap().left.is_empty());
    assert_eq!(std::fs::read(file).unwrap(), b"old");
}

#[tokio::test]
async fn building_a_skill_writes_the_tools_of_its_component() {
    let project = Project::new();
    project.write("echo/SKILL.md", "---\nname: echo\ndescription: Echoes.\n---\n");
    project.write("echo/skill.wasm", std::fs::read(repository("tests/guests/echo/skill.wasm")).unwrap());
    let skill = project.host().build().unwrap().build_skill(&project.root.join("echo")).await.unwrap();
    assert!(skill.tools().iter().any(|tool| tool.name == "echo"));
}

#[tokio::test]
async fn a_session_starts_only_the_servers_that_it_is_narrowed_to() {
    let project = Project::new();
    let server = |name: &str| json!({"command": "touch", "args": [project.root.join(name)]});
    let servers = json!({"mcpServers": {"near": server("near"), "far": server("far")}});
    let host = project.host().upstreams(project.write("mcp.json", servers.to_string())).build().unwrap();
    let outcome = host.session("test").only_servers(["near"]).call("some_tool", json!({})).await;
    host.shutdown().await;
    assert_eq!(outcome.error.unwrap().cause, Cause::UnknownTool);
    assert_eq!(["near", "far"].map(|name| project.root.join(name).exists()), [true, false]);
}

#[tokio::test]
async fn a_function_is_asked_and_its_session_can_still_only_narrow() {
    let project = Project::new();
    let (mine, theirs) = (project.write("mine/notes/a.txt", "mine"), project.write("theirs/a.txt", "theirs"));
    let (asked, questions) = std::sync::mpsc::channel();
    let session = project.host().build().unwrap().session("test").consent(move |question| {
        asked.send(question).unwrap();
        async { Answer::Always }
    });
    let session = session.within("mine");
    for _ in 0..2 {
        let data = act(&session, json!([["read", mine], ["read", theirs]])).await.into_result().unwrap();
        assert_eq!((&data[0]["ok"], &data[1]["ok"]), (&json!("mine"), &json!(null)));
    }
    let [question] = &questions.try_iter().collect::<Vec<_>>()[..] else { panic!("not one question") };
    assert_eq!(question.need, Need::Read(mine.parent().unwrap().to_str().unwrap().into()));
    assert!(question.choices().iter().all(|(answer, _)| *answer != Answer::Always));
}
