use std::collections::BTreeSet;

use crate::{Call, broker::http};

const SET_BY_ENGINES: [&str; 5] = ["HOME", "LANG", "PATH", "PWD", "TZ"];

/// A cell's variables: a placeholder for each secret, what the grant names, and then the engine's own.
pub(crate) fn environment(call: &Call, engines_own: &[(String, String)]) -> Vec<(String, String)> {
    let granted = call.grant().summary();
    let mut secrets: BTreeSet<_> =
        call.secrets_to_ask_for().into_iter().filter(|name| !granted.env.contains(name)).collect();
    secrets.extend(granted.secrets.iter().cloned());
    secrets.retain(|name| call.caller().secret(name).is_some());
    let mut variables: Vec<_> = secrets.iter().map(|name| (name.to_string(), http::placeholder(name))).collect();
    let plain = granted.env.iter().filter(|name| !call.caller().secrets.contains_key(&***name));
    variables.extend(plain.filter_map(|name| Some((name.to_string(), std::env::var(&**name).ok()?))));
    variables.retain(|(name, _)| !names_proxy(name));
    for (name, value) in engines_own.iter().cloned().chain([("TMPDIR".into(), "/scratch".into())]) {
        variables.retain(|(known, _)| *known != name);
        variables.push((name, value));
    }
    variables
}

/// The broker makes every request, and a proxy's address may hold a password.
fn names_proxy(name: &str) -> bool {
    ["http_proxy", "https_proxy", "all_proxy"].contains(&&*name.to_lowercase())
}

/// Reading a variable that is missing is no refusal. So where a program's failure names one, this says why it was.
pub(crate) fn missing_variable(call: &Call, failure: &str) -> Option<String> {
    let words: BTreeSet<_> = failure.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();
    let present = environment(call, &[]);
    let is_missed = |name: &str| {
        let follows_grant = !SET_BY_ENGINES.contains(&name) && !names_proxy(name);
        follows_grant && words.contains(name) && present.iter().all(|(known, _)| known != name)
    };
    call.grant().why_variable_is_missing(is_missed)
}
