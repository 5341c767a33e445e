// A server of revision 2026-07-28, on the official TypeScript SDK.
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";

const handler = createMcpHandler(() => {
  const server = new McpServer({ name: "modern", version: "1" });
  server.registerTool("greet", { inputSchema: z.object({ name: z.string() }), annotations: { readOnlyHint: true } }, ({ name }) => ({
    content: [{ type: "text", text: `Hello, ${name}` }],
  }));
  return server;
});
createServer(toNodeHandler(handler)).listen(process.env.PORT);
