//! A small embedding host: `cargo run --release --example host -- ./docs`

use serde_json::json;
use skillcell::{AuditEvent, Host, Policy, ToolDefinition, text};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::path::absolute(std::env::args().nth(1).unwrap_or(".".into()))?;
    let host = Host::builder()
        .policy(Policy::default().read(&folder))
        .audit(|event: &AuditEvent<'_>| {
            eprintln!("audit: {} {}", event.event, event.tool.or(event.skill).unwrap_or_default())
        })
        .tool(
            "app",
            ToolDefinition::new("count_headings", "Count the headings below a folder."),
            async |input, call| {
                let outline = call.call("doc-outline__outline", input).await?;
                let files = outline["files"].as_array().into_iter().flatten();
                Ok(files.filter_map(|file| file["headings"].as_array()).map(Vec::len).sum::<usize>().into())
            },
        )
        .build()?;

    let session = host.session("tenant-7").within(&folder);
    println!("{}", session.index());
    println!("{}", session.activate("doc-outline", "the manual")?.text);
    println!("headings: {}", session.call("count_headings", json!({"path": "."})).await.into_result()?);
    let refused = session.call("outline", json!({"path": "../elsewhere.md"})).await;
    println!("refused: {}", text::visible(&refused.error.ok_or("the session got out of its folder")?.with_hint()));
    host.shutdown().await;
    Ok(())
}
