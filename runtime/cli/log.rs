use serde_json::Value;

use crate::{
    Cause, Error, Result,
    base::text,
    cli::{common::Common, logged::Logged, output},
};

#[derive(clap::Args)]
pub(super) struct Log {
    /// Only this skill's events. Or one call whole, by its id or that of its changes
    #[arg(value_name = "SKILL|ID")]
    subject: Option<String>,
    /// The latest call whole
    #[arg(long, conflicts_with = "denied")]
    last: bool,
    /// Only refusals
    #[arg(long)]
    denied: bool,
    /// Only this tenant's events
    #[arg(long, value_name = "NAME")]
    tenant: Option<String>,
    /// How many of the latest events to show
    #[arg(long, short = 'n', default_value_t = 50)]
    lines: usize,
}

impl Log {
    pub fn run(self, common: &Common) -> Result<u8> {
        let mut events = Logged::all(common)?;
        let call = self.one_call(&events)?;
        match &call {
            Some(call) => events.retain(|logged| logged.text("call") == call),
            None => {
                events.retain(|logged| self.is_wanted(logged));
                events.drain(..events.len().saturating_sub(self.lines));
            }
        }
        let show = |logged: &Logged| match (common.json, &call) {
            (true, _) => format!("{}\n", logged.line),
            (false, None) => headline(logged),
            (false, Some(_)) => headline(logged) + &output::indented(&details(logged)),
        };
        output::report(&events.iter().map(show).collect::<String>())
    }

    fn is_wanted(&self, logged: &Logged) -> bool {
        self.subject
            .as_ref()
            .is_none_or(|owner| logged.text("skill") == owner || logged.text("tool").split("__").next() == Some(owner))
            && self.tenant.as_ref().is_none_or(|tenant| logged.text("session").starts_with(&format!("{tenant}/")))
            && (!self.denied || logged.text("outcome") == "denied")
    }

    /// The id of the call that is asked for, if one is.
    fn one_call(&self, events: &[Logged]) -> Result<Option<String>> {
        let subject = self.subject.as_deref().unwrap_or_default();
        let is_id = [Logged::CALL_ID_DIGITS, Logged::CALL_ID_DIGITS + 1].contains(&subject.len())
            && subject.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_id = is_id && !events.iter().any(|logged| logged.text("skill") == subject);
        if !is_id && !self.last {
            return Ok(None);
        }
        let is_it = |logged: &&Logged| match is_id {
            true => logged.text("call") == subject || logged.text("id") == subject,
            false => self.is_wanted(logged) && !logged.text("call").is_empty(),
        };
        let missing = || Error::invalid(Cause::Usage, "the log has no such call").hint("`skillcell log` shows the ids");
        Ok(Some(events.iter().rfind(is_it).ok_or_else(missing)?.text("call").into()))
    }
}

fn headline(logged: &Logged) -> String {
    let text = |field| logged.text(field);
    let subject = [text("tool"), text("skill"), "-"].into_iter().find(|name| !name.is_empty()).unwrap_or_default();
    let detail = match text("event") {
        "denial" => format!("refused by the {}: {} {}", text("by"), text("cause"), text("object")),
        "consent" => {
            format!("answered {}: {}", text("answer"), logged.need().map(|need| need.to_string()).unwrap_or_default())
        }
        _ => {
            let cause = Some(text("cause")).filter(|cause| *cause != text("outcome")).unwrap_or_default();
            let milliseconds = logged.event["duration_us"].as_f64().unwrap_or_default() / 1000.0;
            format!("{} {} {cause} {milliseconds:.1} ms", text("program"), text("outcome"))
        }
    };
    let rest = text::one_line(&format!("{subject} {detail} ({}) {}", text("session"), text("call")));
    format!("{} {:8} {rest}\n", text("time"), text("event"))
}

/// A line for each fact of a call that its headline lacks.
fn details(logged: &Logged) -> Vec<String> {
    if !["call", "exec"].contains(&logged.text("event")) {
        return Vec::new();
    }
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let author = match logged.text("author") {
        "model" => "a model",
        "skill" => "the skill's author",
        "operator" => "the operator",
        _ => "",
    };
    let mut facts = vec![("code by", author.to_owned())];
    facts.extend(["cell", "folder", "digest", "trace"].map(|field| (field, logged.text(field).to_owned())));
    let granted = logged.event["grant"].as_object().into_iter().flatten().filter(|(key, _)| *key != "limits");
    for (key, value) in granted {
        let values = if value.is_array() { items(value) } else { vec![value.clone()] };
        facts.extend(values.iter().map(|value| ("granted", format!("{key} {}", plain(value)))));
    }
    for request in items(&logged.event["requests"]) {
        let [method, host, path] = ["method", "host", "path"].map(|field| plain(&request[field]));
        let status = if request["status"].is_null() { "no answer".into() } else { plain(&request["status"]) };
        let times = if request["count"] == 1 { String::new() } else { format!(", {} times", request["count"]) };
        facts.push(("sent", format!("{method} {host}{path}: {status}{times}")));
    }
    for change in items(&logged.event["changes"]) {
        facts.push(("changed", format!("{} ({})", plain(&change["path"]), plain(&change["kind"]))));
    }
    let more: u64 = logged.event["more_changes"]
        .as_object()
        .into_iter()
        .flat_map(|counts| counts.values())
        .filter_map(Value::as_u64)
        .sum();
    facts.extend((more > 0).then(|| ("changed", format!("and {more} more"))));
    facts.extend(logged.event["id"].as_str().map(|id| ("changes", format!("`skillcell changes {id}` shows them"))));
    let known = facts.into_iter().filter(|(_, value)| !value.is_empty());
    known.map(|(name, value)| format!("{name:8} {}", text::one_line(&value))).collect()
}
