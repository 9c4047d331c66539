// Calls one tool through the 1.x SDK and prints the result. Arguments: url, token, tool, JSON.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, token, name, json] = process.argv.slice(2);
const requestInit = { headers: { Authorization: `Bearer ${token}` } };
const client = new Client({ name: "countermand-tests", version: "0" });

await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
// The SDK validates a result only against a schema that it has listed.
await client.listTools();
console.log(JSON.stringify(await client.callTool({ name, arguments: JSON.parse(json) })));
await client.close();
