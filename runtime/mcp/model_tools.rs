//! The tools that an agent gets over MCP, for a host that talks to its model itself.

use serde_json::{Value, json};

use crate::{
    CallOptions, Session,
    mcp::{calls::Calls, client::Client, keys::Keys, listing},
};

pub(crate) struct ModelTools(Calls);

impl ModelTools {
    pub fn of(session: Session) -> Self {
        Self(Calls { session, keys: Keys::random() })
    }

    pub fn list(&self) -> Value {
        let described = |tool: rmcp::model::Tool| json!({"name": tool.name, "description": tool.description, "parameters": tool.input_schema});
        listing::tools(&self.0.session, Client::Plain).into_iter().map(described).collect()
    }

    /// What the model should read, whether the call went well or not. `arguments` is as the model wrote it.
    pub async fn answer(&self, name: &str, arguments: &str, options: CallOptions) -> String {
        let arguments = match serde_json::from_str(if arguments.trim().is_empty() { "{}" } else { arguments }) {
            Ok(Value::Object(arguments)) => arguments,
            Ok(_) => return "invalid: the arguments are no JSON object".into(),
            Err(error) => return format!("invalid: the arguments are not JSON: {error}"),
        };
        match self.0.answer(Client::Plain, name, arguments, options).await {
            Ok(result) => {
                let texts = result
                    .content
                    .iter()
                    .map(|block| block.as_text().map_or("(a part that is not text)", |text| &text.text));
                texts.collect::<Vec<_>>().join("\n")
            }
            Err(error) => format!("invalid: {}", error.message),
        }
    }
}
