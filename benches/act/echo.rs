//! The peer's side of the MCP benchmark: a component for ACT with one tool.

use act_sdk::prelude::*;

#[act_component]
mod component {
    use super::*;

    #[act_tool(description = "Give the message back", read_only)]
    fn echo(message: String) -> ActResult<String> {
        Ok(message)
    }
}
