//! A provider that speaks the OpenAI chat completions API, with a bounded loop of tool calls through the gate.

use std::{
    collections::HashMap,
    time::{Duration, Instant, SystemTime},
};

use serde_json::{Value, json};

use crate::{
    Call, Cause, Error, Result,
    base::{text, tls},
    providers::Provider,
    terms::{MAX_TOOL_NAME, short_name},
    tools::{Quantity, template::as_text},
};

const MAX_ROUNDS: usize = 10;
const MAX_TOOLS: usize = 128;
const MAX_RESULT: usize = 100_000;

pub(super) struct Conversation<'a> {
    provider: &'a Provider,
    call: &'a Call,
    request: Value,
    /// From the names that the model is given to the full ones.
    tools: HashMap<String, String>,
}

impl<'a> Conversation<'a> {
    pub async fn new(
        provider: &'a Provider,
        call: &'a Call,
        system: String,
        prompt: &str,
        with_tools: bool,
    ) -> Result<Self> {
        let system = (!system.is_empty()).then(|| json!({"role": "system", "content": system}));
        let messages: Vec<_> = system.into_iter().chain([json!({"role": "user", "content": prompt})]).collect();
        let mut request = Value::from(provider.options.clone());
        (request["model"], request["messages"]) = (provider.model.as_str().into(), messages.into());
        let mut offered = if with_tools { call.scope().offered() } else { Vec::new() };
        offered.retain(|tool| call.grant().check_tool(tool.definition.facts(&tool.name, tool.upstream)).is_ok());
        if offered.len() > MAX_TOOLS {
            return Err(Error::limit(
                Cause::Tools,
                format!("its `tools` come to {}, over the API's limit of {MAX_TOOLS}", offered.len()),
            ));
        }
        let function = |tool: &&crate::ToolInfo| {
            let mut function = json!({"name": short_name(&tool.name, MAX_TOOL_NAME), "description": tool.definition.description, "parameters": tool.definition.input_schema});
            function["parameters"]["type"] = "object".into();
            give_properties(&mut function["parameters"]);
            text::clean_json(&mut function);
            json!({"type": "function", "function": function})
        };
        if !offered.is_empty() {
            request["tools"] = offered.iter().map(function).collect();
        }
        Ok(Self {
            provider,
            call,
            request,
            tools: offered
                .iter()
                .map(|tool| (short_name(&tool.name, MAX_TOOL_NAME).into(), tool.name.clone()))
                .collect(),
        })
    }

    pub fn body(&self) -> String {
        format!("{}\n", self.request)
    }

    /// The model's last word, once it has stopped calling tools.
    pub async fn hold(mut self, show: impl Fn(&str)) -> Result<String> {
        for round in 1.. {
            let body = self.body();
            show(&body);
            let mut answer = tokio::time::timeout(self.provider.timeout(), self.post(body))
                .await
                .map_err(|_| self.provider.too_slow())??;
            let choice = answer.pointer_mut("/choices/0").map(Value::take).unwrap_or_default();
            let message = self.message_of(&choice)?;
            let Some(calls) = message["tool_calls"].as_array().filter(|calls| !calls.is_empty()) else {
                return Ok(parts(message, "text"));
            };
            if round == MAX_ROUNDS {
                break;
            }
            // Reasoning models refuse the next round without their own fields, such as `reasoning_content`.
            let mut turn = vec![message.clone()];
            turn[0]["role"] = "assistant".into();
            for call in calls {
                let result = self
                    .use_tool(&call["function"])
                    .await
                    .map_or_else(|error| format!("error: {}", error.message), as_text);
                turn.push(json!({"role": "tool", "tool_call_id": call["id"], "content": text::for_result(&text::shorten(&result, MAX_RESULT))}));
            }
            self.request["messages"].as_array_mut().into_iter().for_each(|messages| messages.append(&mut turn));
        }
        Err(Error::limit(
            Cause::Rounds,
            format!("the model was still calling tools after the limit of {MAX_ROUNDS} rounds"),
        ))
    }

    /// Unless the choice says that it is no answer.
    fn message_of<'m>(&self, choice: &'m Value) -> Result<&'m Value> {
        let (message, provider) = (&choice["message"], self.provider);
        match choice["finish_reason"].as_str() {
            Some("content_filter") => return Err(provider.failed("withheld its reply: its content filter stopped it")),
            Some(reason @ ("error" | "insufficient_system_resource")) => {
                let why = choice["error"]["message"].as_str().unwrap_or(reason);
                return Err(provider.failed(format_args!("broke its reply off: {why}")));
            }
            Some("length") => self
                .call
                .note("warn", format!("the provider `{}` cut its reply short at its limit of tokens", provider.name)),
            _ => {}
        }
        let refusal = message["refusal"].as_str().map_or_else(|| parts(message, "refusal"), String::from);
        match message {
            _ if !refusal.is_empty() => Err(provider.failed(format_args!("refused: {refusal}"))),
            Value::Object(_) => Ok(message),
            _ => Err(provider.failed("gave an answer with no message in it")),
        }
    }

    async fn use_tool(&self, function: &Value) -> Result<Value> {
        let name = function["name"].as_str().unwrap_or_default();
        let not_offered = || {
            self.call.refuse(
                crate::policy::Refusal::not_handed_down("tools"),
                crate::policy::Act::new("call", &format!("`{name}`")),
            )
        };
        let tool = self.tools.get(name).ok_or_else(not_offered)?;
        let input = match &function["arguments"] {
            Value::String(json) if json.trim().is_empty() => json!({}),
            Value::String(json) => serde_json::from_str(json)
                .map_err(|error| Error::invalid(Cause::Input, format!("the arguments are not JSON: {error}")))?,
            given => given.clone(),
        };
        self.call.call(tool, input).await
    }

    async fn post(&self, body: String) -> Result<Value> {
        let (provider, started) = (self.provider, Instant::now());
        let key = provider.key()?;
        let failed = |why: String| provider.failed(key.iter().fold(why, |why, key| why.replace(key, "(the key)")));
        let client = provider.client.get_or_init(|| tls::client(false)).clone()?;
        let mut backoff = crate::tools::retry::Backoff::until(started + provider.timeout());
        loop {
            let mut request = client.post(address(&provider.base_url)).header("content-type", "application/json");
            // Azure's addresses with a version take a key only in this header.
            if let Some(key) = key.as_ref().filter(|_| provider.base_url.contains("api-version=")) {
                request = request.header("api-key", key);
            }
            let lost = |error: reqwest::Error| {
                failed(format!("cannot be reached: {}", tls::with_causes(&error.without_url())))
            };
            let mut response = key
                .iter()
                .fold(request, reqwest::RequestBuilder::bearer_auth)
                .body(body.clone())
                .send()
                .await
                .map_err(lost)?;
            let (status, mut bytes) = (response.status(), Vec::new());
            let asked = response.headers().get("retry-after").and_then(|value| pause_asked(value.to_str().ok()?));
            while let Some(chunk) = response.chunk().await.map_err(lost)? {
                self.call.spend(Quantity::Http, chunk.len() as u64)?;
                bytes.extend_from_slice(&chunk);
            }
            let answer = serde_json::from_slice::<Value>(&bytes);
            // Some gateways report an error with status 200.
            if status.is_success() && !answer.as_ref().is_ok_and(|answer| answer["error"].is_object()) {
                return answer.map_err(|error| failed(format!("gave an answer that is not JSON: {error}")));
            }
            let is_passing = status.as_u16() == 429 || status.is_server_error();
            if !(is_passing && backoff.wait(asked).await) {
                // Google's has a list around it.
                let said = answer.ok().and_then(|answer| {
                    Some(answer.pointer("/error/message").or(answer.pointer("/0/error/message"))?.as_str()?.to_owned())
                });
                let said = said.unwrap_or_else(|| String::from_utf8_lossy(&bytes).into());
                return Err(failed(format!("answered {status}: {said}")));
            }
        }
    }
}

/// The parts of one kind in a message's `content`, which is a text or a list. A model's thinking is of another kind.
fn parts(message: &Value, kind: &str) -> String {
    match &message["content"] {
        Value::String(text) if kind == "text" => text.clone(),
        Value::Array(parts) => {
            parts.iter().filter(|part| part["type"] == kind).filter_map(|part| part[kind].as_str()).collect()
        }
        _ => String::new(),
    }
}

/// Some APIs refuse an object's schema without them.
fn give_properties(schema: &mut Value) {
    if schema["type"] == "object" && !schema["properties"].is_object() {
        schema["properties"] = json!({});
    }
    let fields = schema.get_mut("properties").and_then(Value::as_object_mut);
    fields.into_iter().flat_map(|fields| fields.values_mut()).for_each(give_properties);
    schema.get_mut("items").into_iter().for_each(give_properties);
}

/// A query stays at the end. Azure's portal gives the whole address.
fn address(base_url: &str) -> String {
    let (base, query) = base_url.split_at(base_url.find('?').unwrap_or(base_url.len()));
    format!("{}/chat/completions{query}", base.trim_end_matches('/').trim_end_matches("/chat/completions"))
}

/// `Retry-After` has seconds or a date.
fn pause_asked(value: &str) -> Option<Duration> {
    match value.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default()),
    }
}
