// Lists, reads, files a write and collects its result, with an official client: client.mjs ERA.
const load = {
  handshake: async () => ({
    ...(await import("@modelcontextprotocol/sdk/client/index.js")),
    ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
  }),
  modern: () => import("@modelcontextprotocol/client"),
};
const era = process.argv[2];
const { Client, StreamableHTTPClientTransport } = await load[era]();

const client = new Client({ name: "test", version: "1" }, era === "modern" ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {});
const headers = { Authorization: `Bearer ${process.env.LIAISON_TOKEN}` };
await client.connect(new StreamableHTTPClientTransport(new URL(`${process.env.LIAISON_URL}/mcp`), { requestInit: { headers } }));

async function use(name, args) {
  const { content } = await client.callTool({ name, arguments: args });
  console.log(content.map((block) => block.text).join("\n"));
  return JSON.parse(content[0].text);
}

console.log("tools:", (await client.listTools()).tools.length);
await use("use_mcp_tool", { connection: "helpdesk", tool: "search_tickets", arguments: { customer: "Acme" } });
const { approval } = await use("use_mcp_tool", { connection: "helpdesk", tool: "send" });
for (let tries = 0; tries < 100 && (await use("get_approval", { id: approval.id })).status !== "succeeded"; tries++) {
  await new Promise((resolve) => setTimeout(resolve, 50));
}
await client.close();
