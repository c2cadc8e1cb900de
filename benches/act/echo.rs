//! The peer's side of the MCP benchmark: a component for ACT with one tool.

use act_sdk::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Input {
    message: String,
}

#[act_component]
mod component {
    use super::*;

    #[act_tool(description = "Give the message back", read_only)]
    fn echo(args: Input) -> ActResult<String> {
        Ok(args.message)
    }
}
