// A host over MCP: `node host.mts FILE`, with Node 22.18 or later, @modelcontextprotocol/sdk, and skillcell on PATH.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const client = new Client({ name: "my-host", version: "1" });
await client.connect(
  new StdioClientTransport({ command: "skillcell", args: ["serve", "--read", "."] }),
);

// These go to your model. The description of `skill` lists the skills.
const { tools } = await client.listTools();
console.log(tools.map((tool) => tool.name).join(" "));

// And these are calls that it would make.
const skill = await client.callTool({ name: "skill", arguments: { name: "doc-outline" } });
console.log(JSON.stringify(skill.content));
const outline = await client.callTool({
  name: "doc-outline__outline",
  arguments: { path: process.argv[2] },
});
console.log(JSON.stringify(outline.structuredContent ?? outline.content));

await client.close();
process.exitCode = outline.isError ? 1 : 0;
