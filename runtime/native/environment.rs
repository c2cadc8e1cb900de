//! The variables that make the machine's programs work in a cell with no settings of the user's.

use crate::{
    Call,
    engine::Launch,
    native::{NativeProgram, own_files},
};

/// Each is how some client is told which authorities to trust.
#[rustfmt::skip]
const AUTHORITIES: &[&str] = &[
    "SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS",
    "AWS_CA_BUNDLE", "DENO_CERT", "CARGO_HTTP_CAINFO", "HTTPLIB2_CA_CERTS", "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
];

/// They choose among the machine's installations, or say what time it is.
const OF_THE_HOST: [&str; 6] = ["TZ", "PYENV_VERSION", "RBENV_VERSION", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "JAVA_HOME"];

const FIXED: [(&str, &str); 9] = [
    ("LANG", "C.UTF-8"),
    ("PYTHONPATH", "/skillcell/python"),
    // It would go beside a script, where it is refused or is one more change to list.
    ("PYTHONDONTWRITEBYTECODE", "1"),
    // What pip installs goes into the private home.
    ("PIP_BREAK_SYSTEM_PACKAGES", "1"),
    ("PIP_ROOT_USER_ACTION", "ignore"),
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ("npm_config_update_notifier", "false"),
    ("GIT_CONFIG_SYSTEM", "/etc/gitconfig"),
    // Otherwise `git status` tries to write the index.
    ("GIT_OPTIONAL_LOCKS", "0"),
];

pub(super) fn of(program: &NativeProgram, call: &Call, launch: &Launch) -> Vec<(String, String)> {
    let (home, user) = (program.machine.user().unwrap_or("/scratch"), own_files::user_name());
    let (for_pip, for_npm) = (format!("{home}/.pip-installed"), format!("{home}/.npm-installed"));
    let mut own: Vec<(&str, String)> = FIXED.map(|(name, value)| (name, value.into())).into();
    own.extend([
        ("PATH", search_path(program, [&for_pip, &for_npm])),
        ("HOME", home.into()),
        ("USER", user.clone()),
        ("LOGNAME", user),
        ("NODE_PATH", format!("{for_npm}/lib/node_modules")),
        ("PYTHONUSERBASE", for_pip),
        ("npm_config_prefix", for_npm),
    ]);
    own.extend(OF_THE_HOST.into_iter().filter_map(|name| Some((name, std::env::var(name).ok()?))));
    own.extend(program.python().map(|python| ("SKILLCELL_PYTHON", python.to_string_lossy().into())));
    match &launch.args[..] {
        [python, flag, module, ..] | [python, _, flag, module, ..] if python == "python3" && flag == "-m" => {
            own.push(("SKILLCELL_FIRST", module.clone()));
        }
        [python, ..] if python == "python3" => own.push(("SKILLCELL_FIRST", String::new())),
        _ => {}
    }
    let switches = [("SKILLCELL_CWD", program.imports_from_cwd), ("PYTHONUNBUFFERED", launch.unbuffered)];
    own.extend(switches.into_iter().filter(|(_, on)| *on).map(|(name, _)| (name, "1".into())));
    if call.grant().summary().net.is_empty() {
        // They would try again until the call's time is up.
        own.extend([("PIP_RETRIES", "0".into()), ("npm_config_fetch_retries", "0".into())]);
    }
    if call.may_come_to_reach(|_| true) {
        own.extend(AUTHORITIES.iter().map(|name| (*name, own_files::AUTHORITY[0].into())));
    }
    let own: Vec<_> = own.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(launch.env.clone()).collect();
    crate::broker::environment(call, &own)
}

fn search_path(program: &NativeProgram, installed_in_cell: [&str; 2]) -> String {
    let mut folders = vec!["/skillcell/bin".to_owned()];
    folders.extend(program.packages.python.as_ref().map(|_| "/skillcell/packages/bin".into()));
    folders.extend(program.packages.node_modules.as_ref().map(|_| "/node_modules/.bin".into()));
    folders.extend(program.machine.program_folders.iter().cloned());
    folders.extend(installed_in_cell.map(|top| format!("{top}/bin")));
    folders.join(":")
}
