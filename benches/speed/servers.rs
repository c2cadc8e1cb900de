//! A bare read-line, write-line MCP server: the floor for a round trip, and the upstream behind the gateway.

use std::io::{BufRead, Write};

use serde_json::{Value, json};

pub const FLAG: &str = "--echo-server";

/// `tools` is a number of made-up tools, or a file with their list.
pub fn echo(tools: &str) {
    let mut out = std::io::stdout().lock();
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        let request: Value = serde_json::from_str(&line).unwrap();
        let tool = |number| {
            let name = if number == 0 {
                "echo".into()
            } else {
                format!("{}_{number}", crate::inputs::words(number, 2).replace(' ', "_"))
            };
            json!({"name": name, "description": crate::inputs::words(number, 20), "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}})
        };
        let result = match request["method"].as_str() {
            _ if request["id"].is_null() => continue,
            Some("initialize") => {
                json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "echo", "version": "1"}})
            }
            Some("tools/list") => match tools.parse() {
                Ok(count) => json!({"tools": (0..count).map(tool).collect::<Vec<_>>()}),
                Err(_) => serde_json::from_slice(&std::fs::read(tools).unwrap()).unwrap(),
            },
            _ => json!({"content": [{"type": "text", "text": request["params"]["arguments"].to_string()}]}),
        };
        let reply = json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string() + "\n";
        if out.write_all(reply.as_bytes()).and_then(|()| out.flush()).is_err() {
            return;
        }
    }
}
