// A host of MCP Apps, for a browser: the official client and bridge around a sandboxed frame.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import {
  AppBridge,
  getToolUiResourceUri,
  PostMessageTransport,
} from "@modelcontextprotocol/ext-apps/app-bridge";

const INFO = { name: "countermand-tests", version: "0" };
const CAPABILITIES = { openLinks: {}, serverTools: {}, updateModelContext: { text: {} } };
const sessions = new Map();

async function connect(url, token) {
  const client = new Client(INFO);
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  return { client, tools: (await client.listTools()).tools };
}

/** Calls the tool, unless given its `result`, and draws that. `window.seen` is what the widget asks. */
window.draw = async ({ url, token, tool, input, result, context, capabilities = CAPABILITIES }) => {
  if (!sessions.has(token)) sessions.set(token, await connect(url, token));
  const { client, tools } = sessions.get(token);
  const uri = getToolUiResourceUri(tools.find(({ name }) => name === tool));
  const [page] = (await client.readResource({ uri })).contents;
  result ??= await client.callTool({ name: tool, arguments: input });

  if (window.bridge) await window.bridge.teardownResource({}).then(() => window.bridge.close());
  const frame = Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts" });
  document.body.replaceChildren(frame);
  const seen = (window.seen = { calls: [], links: [], told: null });
  const bridge = (window.bridge = new AppBridge(null, INFO, capabilities, {
    hostContext: context,
  }));
  bridge.oncalltool = (params) => (seen.calls.push(params.name), client.callTool(params));
  bridge.onopenlink = async ({ url }) => (seen.links.push(url), {});
  bridge.onupdatemodelcontext = async ({ content }) => ((seen.told = content[0].text), {});
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = page.text;
  await initialized;
  await bridge.sendToolInput({ arguments: input });
  await bridge.sendToolResult(result);
  return result;
};
