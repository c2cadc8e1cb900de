//! A long result as a short one, with a handle for the rest.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value, json};

use crate::{Cause, Error, Result, base::text, search::words, state::HeldResults, tools::template};

const LONG: usize = 1000;
const PAGE: usize = 40_000;
const IDENTIFYING: [&str; 12] =
    ["id", "number", "name", "title", "key", "sha", "url", "path", "state", "status", "login", "uuid"];

pub(super) struct Results(pub HeldResults);

impl Results {
    /// The data itself if it is short, or cannot be kept.
    pub fn shorten(&self, params: &Value, data: Value) -> Value {
        let media: Vec<_> =
            data["content"].as_array().into_iter().flatten().filter(|block| block["data"].is_string()).collect();
        let whole = data.to_string();
        let length = data.as_str().unwrap_or(&whole).chars().count();
        if length <= LONG && media.is_empty() {
            return data;
        }
        let Some(handle) = self.0.keep(whole.as_bytes()) else { return data };
        let mut summary = json!({"status": "ok"});
        if !media.is_empty() {
            summary["saved"] =
                media.iter().enumerate().map(|(number, block)| self.save(&handle, number, block)).collect();
        }
        let path = ["path", "file", "file_path", "filename"].iter().find_map(|key| params.get(key));
        // A file's text comes bare, or as the one field of an object.
        let only_text =
            data.as_str().or_else(|| data.as_object().filter(|fields| fields.len() == 1)?.values().next()?.as_str());
        match (path, only_text) {
            (Some(path), Some(text)) => (summary["path"], summary["size"]) = (path.clone(), text.len().into()),
            _ => outline(&data, only_text, &mut summary),
        }
        summary["next_step"] = format!("for all {length} characters, route `RESULT: {handle}`").into();
        summary["handle"] = handle.into();
        summary
    }

    fn save(&self, handle: &str, number: usize, block: &Value) -> Value {
        let kind = block["mimeType"].as_str().and_then(|kind| kind.split(['/', '+']).nth(1));
        let extension = kind
            .filter(|kind| kind.len() < 8 && kind.bytes().all(|byte| byte.is_ascii_alphanumeric()))
            .unwrap_or("bin");
        let bytes = BASE64_STANDARD.decode(block["data"].as_str().unwrap_or_default()).unwrap_or_default();
        let path = self.0.keep_part(handle, &format!("{number}.{extension}"), &bytes);
        json!({"type": block["type"], "path": path.map(|path| path.display().to_string()), "size": bytes.len()})
    }

    /// `HANDLE` gives the whole result. `HANDLE N` gives the Nth page of its JSON.
    pub fn fetch(&self, request: &str) -> Result<Value> {
        let (handle, page) = request.trim().split_once(' ').unwrap_or((request.trim(), ""));
        let whole = std::fs::read_to_string(self.0.file(handle)?).map_err(|_| HeldResults::gone())?;
        if page.is_empty() {
            return serde_json::from_str(&whole).map_err(|_| HeldResults::gone());
        }
        let pages = whole.len().div_ceil(PAGE);
        let page = page
            .trim()
            .parse()
            .ok()
            .filter(|page| (1..=pages).contains(page))
            .ok_or_else(|| Error::invalid(Cause::Input, format!("its pages are 1 to {pages}")))?;
        Ok(
            json!({"page": page, "pages": pages, "text": whole[whole.floor_char_boundary((page - 1) * PAGE)..whole.floor_char_boundary(page * PAGE)]}),
        )
    }
}

fn outline(data: &Value, text: Option<&str>, summary: &mut Value) {
    let lines =
        text.map(|text| text.lines().filter(|line| !line.trim().is_empty()).map(Value::from).collect::<Vec<_>>());
    let fields = data.as_object().into_iter().flatten().filter_map(|(key, field)| Some((&**key, field.as_array()?)));
    let lists: Vec<_> = lines
        .iter()
        .map(|lines| ("lines", lines))
        .chain(data.as_array().map(|items| ("items", items)))
        .chain(fields)
        .collect();
    summary["identifiers"] = identifiers(data, 6).into();
    let totals = data.as_object().into_iter().flatten().filter(|(key, field)| {
        field.is_number() && words::list(key).iter().any(|word| word == "count" || word == "total")
    });
    let counts = lists
        .iter()
        .map(|(key, items)| (*key, items.len().into()))
        .chain(totals.map(|(key, field)| (&**key, field.clone())));
    summary["counts"] =
        counts.take(6).map(|(key, count)| (text::shorten(key, 30).into_owned(), count)).collect::<Map<_, _>>().into();
    let brief = |item: &Value| match identifiers(item, 3) {
        named if named.is_empty() => text::shorten(&template::as_text(item.clone()), 150).into(),
        named => Value::from(named),
    };
    summary["items"] = lists
        .iter()
        .max_by_key(|(_, items)| items.len())
        .into_iter()
        .flat_map(|(_, items)| items.iter().take(3))
        .map(brief)
        .collect();
}

fn identifiers(value: &Value, most: usize) -> Map<String, Value> {
    let rank = |key: &str| words::list(key).last().and_then(|word| IDENTIFYING.iter().position(|known| known == word));
    let scalars = value
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, field)| key.len() <= 30 && (field.is_string() || field.is_number()));
    let mut named: Vec<_> =
        scalars.filter_map(|(key, field)| Some(((!IDENTIFYING.contains(&&**key), rank(key)?), key, field))).collect();
    named.sort_by_key(|(rank, ..)| *rank);
    named
        .into_iter()
        .take(most)
        .map(|(_, key, field)| {
            (key.clone(), field.as_str().map_or_else(|| field.clone(), |text| text::shorten(text, 80).into()))
        })
        .collect()
}
