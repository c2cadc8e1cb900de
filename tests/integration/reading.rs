//! What the library offers that the command does not.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;
use skillcell::{AuditEvent, Host, Policy, SkillFile, Snapshot};

use crate::support::{Project, act};

#[test]
fn activation_says_what_was_given_and_what_was_not() {
    let project = Project::new();
    let skill = "---\nname: notes\ndescription: Notes.\nallowed-tools: Read Bash(git:*)\n---\nOn $ARGUMENTS, see {baseDir}/style.md. It costs $1.";
    project.write("skills/notes/SKILL.md", skill);
    project.write("skills/notes/style.md", "Be brief.");
    project
        .write("skills/notes/skillcell.yaml", "permissions: {files: write, net: [api.example.com, other.example.com]}");
    let policy =
        Policy::parse(b"defaults: {read: [/srv/docs], net: ['api.example.com', unasked.example.com], tools: [Read]}")
            .unwrap();
    let activation =
        project.host().policy(policy).build().unwrap().session("test").activate("NOTES", "{baseDir}").unwrap();
    insta::assert_snapshot!(activation.text, @r#"
    <skill_content name="notes">
    On {baseDir}, see /skill/style.md. It costs $1.
    </skill_content>
    <skill_arguments>
    {baseDir}
    </skill_arguments>
    <skill_resources>
    These files are under /skill, in the sandbox. Read one with `read_resource`.
    - style.md
    </skill_resources>
    <skill_access>
    Given: read /srv/docs; reach api.example.com; use the host's tools Read.
    Asked for and not given: write files; reach other.example.com; pre-approval of the host's tools Bash(git:*).
    </skill_access>
    "#);
}

#[test]
fn a_package_roots_skills_start_disabled_and_stay_enabled() {
    let project = Project::new();
    project.write("package/extra/SKILL.md", "---\nname: extra\ndescription: More.\n---\n");
    let build = || project.host().add_package_root("package").build().unwrap();
    let sees = |host: &Host| host.session("test").index().contains("extra");
    let host = build();
    assert!(!sees(&host));
    host.set_enabled("extra", true).unwrap();
    assert!(sees(&host) && sees(&build()));
}

#[test]
fn a_single_file_and_a_bundled_skill_need_no_host() {
    assert_eq!(
        SkillFile::parse(b"---\nname: 007\ndescription: 1.10\n---\n")
            .map(|file| (file.metadata.name.to_string(), file.metadata.description)),
        Ok(("007".into(), "1.10".into()))
    );
    assert_eq!(Snapshot::bundled("doc-outline").unwrap().tools()[0].name, "outline");
    assert_eq!(Snapshot::bundled("../wit").unwrap_err().code, "unknown-skill");
}

#[test]
fn discovery_is_reported_through_tracing() {
    let project = Project::new();
    project.write("skills/broken/SKILL.md", "no frontmatter");
    let log = project.write("log", "");
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::DEBUG)
        .with_writer(Arc::new(std::fs::File::create(&log).unwrap()))
        .finish();
    // Global, since a scoped subscriber can miss events that other tests' threads reach first.
    tracing::subscriber::set_global_default(subscriber).unwrap();
    project.host().build().unwrap().list();
    let log = std::fs::read_to_string(log).unwrap();
    assert!(["searched a root", "loaded a skill", "no-frontmatter"].iter().all(|words| log.contains(words)), "{log}");
}

#[tokio::test]
async fn an_embedders_sink_gets_every_event_and_no_argument() {
    let (project, events) = (Project::new(), Arc::new(Mutex::new(Vec::new())));
    let sink = events.clone();
    let session = project
        .host()
        .audit(move |event: &AuditEvent<'_>| sink.lock().push(json!(event)))
        .build()
        .unwrap()
        .session("tenant-7");
    session.activate("probe", "private-words").unwrap();
    assert_eq!(act(&session, json!([["read", "/vault"], ["repeat", "private-words", 1]])).await.denials.len(), 1);
    let events = events.lock();
    let seen: Vec<_> = events
        .iter()
        .map(|event| json!([event["event"], event["outcome"], event["session"], event["skill"]]))
        .collect();
    assert_eq!(
        json!(seen),
        json!([
            ["activate", "ok", "tenant-7", "probe"],
            ["denial", "denied", "tenant-7", "probe"],
            ["call", "ok", "tenant-7", "probe"]
        ])
    );
    assert!(!json!(*events).to_string().contains("private-words"));
}

#[tokio::test]
async fn a_protected_path_is_beyond_every_grant() {
    let project = Project::new();
    ["data/token", "data/open"].into_iter().for_each(|file| drop(project.write(file, "x")));
    let host =
        project.host().policy(Policy::default().read("data").read("data/token")).protect("data/token").build().unwrap();
    let outcome = act(&host.session("test"), json!([["read", "data/token"], ["read", "data/open"]])).await;
    assert_eq!(outcome.data, json!([{"error": "PermissionDenied"}, {"ok": "x"}]));
}

#[test]
fn a_policy_given_in_code_is_not_revoked_in_some_file() {
    let project = Project::new();
    assert!(project.host().build().unwrap().revoke("probe").unwrap_err().message.contains("not in a file"));
}
