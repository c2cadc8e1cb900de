//! Narrowing is never wider than either side, in any order.

use std::{path::Path, sync::Arc, time::Duration};

use proptest::{
    prelude::*,
    sample::{select, subsequence},
    test_runner::RngSeed,
};

use crate::{
    Access, Allow, Binding, ByteSize, Grant, HostPattern, LimitSettings, Need, Policy, Rule, SecretScope, Snapshot,
    Time, ToolDefinition,
    bundle::{Collector, Source},
    policy::{Authority, Narrowing, Place, Protected},
    terms::{Endpoint, Outgoing},
};

const PATHS: &[&str] = &[
    "/p",
    "/p/a",
    "/p/a/b",
    "/p/ab",
    "/p/a/.env",
    "/p/.git",
    "/p/.git/x",
    "/p/.github",
    "/p/.github/x",
    "/p/denied",
    "/p/denied/x",
    "/q",
];
const HOSTS: &[&str] = &[
    "a.test",
    "x.a.test",
    "xa.test",
    "*.a.test",
    "*.x.a.test",
    "y.x.a.test",
    "a.test:8443",
    "http://a.test",
    "127.0.0.1",
    "GET a.test",
    "GET,POST *.a.test/v1",
    "POST,DELETE x.a.test/v1/b",
    "a.test/v1",
    "GET a.test/v1/b",
    "a.test/v10",
    "a.test/v1/b%2Fc",
];
const METHODS: &[&str] = &["GET", "POST", "DELETE", "get"];
const TARGETS: &[&str] = &[
    "/",
    "/v1",
    "/v1/b",
    "/v1/b/c",
    "/v1/bc",
    "/v10",
    "/v1/../x",
    "/v1/b%2Fc",
    "/v1/b?_method=DELETE",
    "/v1/b/%2e%2e",
];
const GLOBS: &[&str] = &["*", "s__*", "*__get", "s__get*", "s__get", "s__get_all", "t__get", "t__*e*", "s__delete"];
const NAMES: &[&str] = &["A", "B"];

fn some<T: std::str::FromStr<Err: std::fmt::Debug> + std::fmt::Debug>(
    from: &'static [&str],
) -> impl Strategy<Value = Vec<T>> {
    subsequence(from, 0..=from.len().min(4)).prop_map(|texts| texts.iter().map(|text| text.parse().unwrap()).collect())
}

fn allow() -> impl Strategy<Value = Allow> {
    let scope = (some(HOSTS), any::<bool>()).prop_map(|(hosts, query)| SecretScope { hosts, query });
    let secrets = (some(NAMES), [scope.boxed(), Just(SecretScope::default()).boxed()])
        .prop_map(|(names, scopes)| names.into_iter().zip(scopes).collect());
    let limits = any::<[Option<u8>; 3]>().prop_map(|[time, memory, calls]| LimitSettings {
        time: time.map(|seconds| Time(Duration::from_secs(u64::from(seconds) + 1))),
        memory: memory.map(|units| ByteSize(u64::from(units) << 23)),
        calls: calls.map(u64::from),
        ..LimitSettings::default()
    });
    let keys = (some(PATHS), some(PATHS), some(HOSTS), some(&["C", "D"]), secrets, some(GLOBS), any::<bool>(), limits);
    keys.prop_map(|(read, write, net, env, secrets, tools, native, limits)| Allow {
        read,
        write,
        net,
        env,
        secrets,
        tools,
        native,
        limits,
    })
}

fn need() -> impl Strategy<Value = Need> {
    let host = || select(HOSTS).prop_map(|host| host.parse::<HostPattern>().unwrap());
    prop_oneof![
        select(PATHS).prop_map(|path| Need::Read(path.into())),
        select(PATHS).prop_map(|path| Need::Write(path.into())),
        host().prop_map(Need::Net),
        host().prop_map(|host| Need::Secret("A".parse().unwrap(), host)),
        Just(Need::Tool("s__get".parse().unwrap())),
        Just(Need::Native),
    ]
}

/// One party: a skill with or without a request under its own policy, or a session's ceiling.
fn party() -> impl Strategy<Value = (Allow, Option<Allow>, bool)> {
    (allow(), proptest::option::of(allow()), any::<bool>())
}

fn grant_of((allow, request, is_session): &(Allow, Option<Allow>, bool)) -> Grant {
    let policy = Policy::default().allow(allow).deny_path("/p/denied").deny_tools("*__delete".parse().unwrap());
    let authority = Authority::new(&policy, &Allow::default(), Path::new("/"), None, &Protected::default()).unwrap();
    if *is_session {
        let places = allow.paths().map(|(path, access)| (Place::resolve(path).unwrap(), access)).collect();
        return authority.session_grant().narrowed(Narrowing {
            places: Some(places),
            allow: Some(allow.clone()),
            limits: allow.limits,
            ..Narrowing::default()
        });
    }
    let manifest = request.as_ref().map(|asks| {
        let files = asks.paths().map(|(_, access)| access).max().unwrap_or_default();
        let secrets: Vec<_> = asks.secrets.iter().map(|(name, _)| name).collect();
        let permissions = serde_json::json!({
            "files": files, "net": asks.net, "env": asks.env, "secrets": secrets, "tools": asks.tools, "native": asks.native,
        });
        serde_json::json!({"permissions": permissions, "limits": asks.limits})
    });
    authority.grant(&skill(&manifest.map(|manifest| manifest.to_string()).unwrap_or_default())).unwrap()
}

fn skill(manifest: &str) -> Arc<Snapshot> {
    let mut files = Collector::new(String::new());
    for (path, text) in [("SKILL.md", "---\nname: own\ndescription: d\n---\n"), ("skillcell.yaml", manifest)] {
        files.add(path.parse().unwrap(), text.as_bytes().to_vec().into()).unwrap();
    }
    files.finish(Source::Fetched { place: String::new(), folder: "own".into() }).unwrap().into()
}

fn requests() -> Vec<Outgoing> {
    let mut all = Vec::new();
    for endpoint in HOSTS.iter().filter_map(|host| Endpoint::parse(host)) {
        for (method, target) in METHODS.iter().flat_map(|method| TARGETS.iter().map(move |target| (method, target))) {
            all.push(Outgoing::new(endpoint.clone(), method, target, std::iter::empty()));
        }
    }
    all
}

/// The answer to every question that can be put to a grant.
fn answers(grant: &Grant) -> Vec<bool> {
    let mut all = Vec::new();
    for path in PATHS.iter().flat_map(|path| [path.to_string(), format!("{path}/file")]) {
        all.extend([Access::Read, Access::Write].map(|need| grant.check_path(&path, need).is_ok()));
    }
    for request in &requests() {
        all.extend([grant.check_request(request).is_ok(), grant.check_address(request).is_ok()]);
        all.extend(
            NAMES.iter().flat_map(|name| [false, true].map(|query| grant.check_secret(name, request, query).is_ok())),
        );
    }
    all.extend(
        GLOBS
            .iter()
            .map(|name| grant.check_tool(ToolDefinition::default().facts(&name.replace('*', "x"), false)).is_ok()),
    );
    all.extend(["C", "D"].map(|name| grant.summary().env.iter().any(|own| **own == *name)));
    all.push(grant.check_native().is_ok());
    all
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 128, ..ProptestConfig::default() })]

    #[test]
    fn narrowing_allows_exactly_what_every_side_allows_in_any_order(parties in [party(), party(), party()]) {
        let [a, b, c] = parties.each_ref().map(grant_of);
        let [x, y, z] = [&a, &b, &c].map(answers);
        let all: Vec<_> = (0..x.len()).map(|index| x[index] && y[index] && z[index]).collect();
        for narrowed in [a.under(&b).under(&c), a.under(&b.under(&c)), c.under(&a).under(&b), b.under(&c.under(&a)), a.under(&b).under(&c).under(&a)] {
            prop_assert_eq!(&answers(&narrowed), &all);
            let sides = [&a, &b, &c].map(|grant| *grant.limits());
            prop_assert_eq!(narrowed.limits().time, sides.iter().map(|side| side.time).min().unwrap());
            prop_assert_eq!(narrowed.limits().memory, sides.iter().map(|side| side.memory).min().unwrap());
            prop_assert_eq!(narrowed.limits().calls, sides.iter().map(|side| side.calls).min().unwrap());
        }
    }

    #[test]
    fn a_request_only_narrows(policy in allow(), request in allow()) {
        let (asking, taking) = (grant_of(&(policy.clone(), Some(request), false)), grant_of(&(policy, None, false)));
        prop_assert!(answers(&asking).into_iter().zip(answers(&taking)).all(|(asked, given)| given || !asked));
        prop_assert!(asking.limits().time <= taking.limits().time && asking.limits().memory <= taking.limits().memory);
    }

    #[test]
    fn what_two_hosts_have_in_common_is_what_both_match(one in select(HOSTS), other in select(HOSTS)) {
        let [one, other] = [one, other].map(|text| text.parse::<HostPattern>().unwrap());
        prop_assert_eq!(&one.to_string().parse::<HostPattern>().unwrap(), &one);
        let both = one.meet(&other);
        for request in requests() {
            prop_assert_eq!(both.as_ref().is_some_and(|both| both.matches(&request)), one.matches(&request) && other.matches(&request));
        }
    }

    #[test]
    fn a_rule_for_a_project_holds_there_and_nowhere_else(everywhere in allow(), here in allow(), project in select(PATHS)) {
        let skill = skill("");
        let rule = Rule::new(skill.name().clone(), Binding::Digest(skill.digest()), here);
        let in_project = |rules: &[Rule]| {
            let policy = rules.iter().cloned().fold(Policy::default().allow(&everywhere), Policy::rule);
            let authority = Authority::new(&policy, &Allow::default(), project.as_ref(), None, &Protected::default());
            let grant = authority.unwrap().grant(&skill).unwrap();
            (answers(&grant), *grant.limits())
        };
        let bound = [Rule { project: Some("/p/a".into()), ..rule.clone() }];
        prop_assert_eq!(in_project(&bound), if project == "/p/a" { in_project(&[rule]) } else { in_project(&[]) });
    }

    #[test]
    fn an_answer_lifts_nothing_but_the_skills_own_policy(own in allow(), request in allow(), ceiling in allow(), need in need()) {
        let session = grant_of(&(ceiling, None, true));
        let before = grant_of(&(own.clone(), Some(request.clone()), false)).under(&session);
        let mut with_rule = own;
        with_rule.add(&need.as_allow());
        let as_by_a_rule = grant_of(&(with_rule, Some(request), false)).under(&session);
        prop_assert_eq!(answers(&before.widened(&"own".parse().unwrap(), &need, false)), answers(&as_by_a_rule));
        prop_assert_eq!(answers(&before.widened(&"other".parse().unwrap(), &need, true)), answers(&before));
    }

    #[test]
    fn the_summary_tells_what_the_checks_do(one in party(), other in party()) {
        let grant = grant_of(&(one.0, one.1, false)).under(&grant_of(&other));
        let summary = grant.summary();
        for request in requests() {
            prop_assert_eq!(grant.check_request(&request).is_ok(), summary.net.iter().any(|host| host.matches(&request)));
        }
        for name in GLOBS.iter().map(|name| name.replace('*', "x")).filter(|name| name != "s__delete") {
            let listed = summary.tools.iter().any(|all| all.split(" & ").all(|glob| glob.parse::<crate::ToolGlob>().unwrap().matches(&name)));
            prop_assert_eq!(grant.check_tool(ToolDefinition::default().facts(&name, false)).is_ok(), listed, "{}", name);
        }
        for path in PATHS {
            let under = |places: &[String]| places.iter().any(|place| Place::exact(place).contains(path));
            prop_assert!(grant.check_path(path, Access::Write).is_err() || under(&summary.write));
            prop_assert!(grant.check_path(path, Access::Read).is_err() || under(&summary.write) || under(&summary.read));
        }
    }
}

#[test]
fn a_flag_beats_a_rule_which_beats_the_manifest_and_the_default() {
    let time = |manifest: &str, rule: &str, flag: Option<u64>| {
        let skill = skill(manifest);
        let policy =
            Policy::parse(format!("skills: [{{name: own, digest: '{}', {rule}}}]", skill.digest()).as_bytes()).unwrap();
        let flags = Allow {
            limits: LimitSettings {
                time: flag.map(|seconds| Time(Duration::from_secs(seconds))),
                ..Default::default()
            },
            ..Allow::default()
        };
        Authority::new(&policy, &flags, Path::new("/"), None, &Protected::default())
            .unwrap()
            .grant(&skill)
            .unwrap()
            .limits()
            .time
            .0
            .as_secs()
    };
    assert_eq!(time("", "", None), 30);
    assert_eq!(time("limits: {time: 10s}", "", None), 10);
    assert_eq!(time("limits: {time: 1h}", "", None), 30);
    assert_eq!(time("limits: {time: 10s}", "limits: {time: 2m}", None), 120);
    assert_eq!(time("limits: {time: 10s}", "limits: {time: 2m}", Some(5)), 5);
}

#[test]
fn where_case_is_ignored_a_place_holds_every_spelling() {
    let place = Place { ignores_case: true, ..Place::exact("/p/Café") };
    assert_eq!(place.rest("/P/CAFE\u{301}/Menu"), Some("Menu"));
    assert_eq!(place.rest_from("/P"), Some("Café"));
    assert_eq!(place.rest("/p/Cafés"), None);
    assert_eq!(Place::exact("/p/Café").rest("/p/café"), None);
}

#[test]
fn a_grant_of_everything_leaves_out_the_kernels_folders_and_a_cells_own_names() {
    let grant = grant_of(&(Allow { write: vec!["/".into()], ..Allow::default() }, None, false));
    assert!(
        grant.check_path("/tmp/file", Access::Write).is_ok() && grant.check_path("/devices", Access::Write).is_ok()
    );
    ["/proc/1/environ", "/sys", "/dev/tty"]
        .iter()
        .for_each(|path| assert!(grant.check_path(path, Access::Read).is_err(), "{path}"));
    for path in ["/skill", "/scratch/below"] {
        assert!(
            Authority::new(
                &Policy::default().read(path),
                &Allow::default(),
                Path::new("/"),
                None,
                &Protected::default()
            )
            .is_err()
        );
    }
}

#[test]
fn an_entry_for_the_hosts_own_tools_must_be_named_and_does_not_reach_a_read_only_caller() {
    let tools = vec!["Bash(git:*)".parse().unwrap()];
    let grant = grant_of(&(Allow { tools: tools.clone(), ..Allow::default() }, None, false));
    assert!(grant.allows_host_tool(&tools[0]));
    assert!(!grant.allows_host_tool(&"Bash(rm:*)".parse().unwrap()));
    assert!(!grant.read_only("own__look").allows_host_tool(&tools[0]));
}

#[test]
fn a_caller_is_held_to_its_servers_and_only_for_upstream_tools() {
    let any = Allow { tools: vec!["*".parse().unwrap()], ..Allow::default() };
    let grant =
        grant_of(&(any, None, false)).narrowed(Narrowing { servers: Some(vec!["s".into()]), ..Narrowing::default() });
    let may = |name, upstream| grant.check_tool(ToolDefinition::default().facts(name, upstream)).is_ok();
    assert_eq!([may("s__get", true), may("t__get", true), may("t__get", false)], [true, false, true]);
}

#[test]
fn a_place_named_through_a_link_is_respelled_whole() {
    let place = Place { spelled: "/link".into(), ..Place::exact("/real") };
    assert_eq!(
        ["/link", "/link/a", "/linked"].map(|path| place.respell(path)),
        [Some("/real".into()), Some("/real/a".into()), None]
    );
}
