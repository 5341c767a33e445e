// The command that the conformance suite runs. It hands the scenario to the Go test.
const reply = await fetch(process.env.DRIVER_URL, {
  method: "POST",
  body: JSON.stringify({
    url: process.argv.at(-1),
    scenario: process.env.MCP_CONFORMANCE_SCENARIO,
    context: JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}"),
  }),
});
console.error(await reply.text());
process.exit(reply.ok ? 0 : 1);
