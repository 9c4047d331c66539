// Connects a TypeScript client by the bare URL, makes a change, refreshes, and undoes it.
// It prints one line when it needs the test, and reads the test's answer from standard input.
import { createInterface } from "node:readline";

const [library, url] = process.argv.slice(2);
const modules =
  library === "sdk"
    ? ["sdk/client/index.js", "sdk/client/streamableHttp.js", "sdk/client/auth.js"]
    : ["client"];
const { Client, StreamableHTTPClientTransport, UnauthorizedError } = Object.assign(
  {},
  ...(await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)))),
);

const input = createInterface({ input: process.stdin });
const answers = input[Symbol.asyncIterator]();
const ask = async (line) => (console.log(line), (await answers.next()).value);

const kept = { refreshTokens: [] };
const redirectUrl = "http://127.0.0.1:1/callback";
const authProvider = {
  redirectUrl,
  clientMetadata: {
    client_name: "TypeScript client",
    redirect_uris: [redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
  },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void ((kept.tokens = tokens), kept.refreshTokens.push(tokens.refresh_token)),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
  redirectToAuthorization: (address) => void (kept.address = address.href),
};
const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
const newClient = () => new Client({ name: "test", version: "1" });

const first = newTransport();
await newClient()
  .connect(first)
  .catch((error) => {
    if (!(error instanceof UnauthorizedError)) throw error;
  });
const callback = new URL(await ask(kept.address)).searchParams;
await first.finishAuth(callback.get("code"), callback.get("iss"));

const client = newClient();
await client.connect(newTransport());
await client.listTools();
const call = async (name, given) => (await client.callTool({ name, arguments: given })).structuredContent;

const { token } = await call("preview_change", { action: "create_deal", fields: { name: "Pilot" } });
const { change_id, status } = await call("apply_change", { token });
await ask(status);
const undone = await call("undo_change", { change_id });
console.log(undone.status, new Set(kept.refreshTokens).size);
await client.close();
input.close();
