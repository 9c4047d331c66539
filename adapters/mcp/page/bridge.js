// The page's side of MCP Apps: JSON-RPC with the host, over postMessage.

const host = (() => {
  const waiting = new Map();
  const told = [];
  let lastId = 0;
  let hasCalled = false;

  const send = (message) => window.parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
  const request = (method, params) =>
    new Promise((resolve, reject) => {
      waiting.set(++lastId, { resolve, reject });
      send({ id: lastId, method, params });
    });

  /** Either `{answer, extras}` or `{refusal}`, whichever envelope the connector refuses in. */
  function outcomeOf({ structuredContent: answer, isError, _meta }) {
    if (isError || !answer) {
      return { refusal: answer?.error ?? answer ?? { message: "No answer reached this view." } };
    }
    return { answer, extras: _meta?.widget?.extras ?? {} };
  }

  function adopt(context = {}) {
    const { style } = document.documentElement;
    Object.assign(host.context, context);
    if (context.theme) style.colorScheme = context.theme;
    for (const [name, value] of Object.entries(context.styles?.variables ?? {})) {
      style.setProperty(name, value ?? "");
    }
  }

  function onNotification(method, params, onOutcome) {
    if (method === "ui/notifications/host-context-changed") return adopt(params);
    // A host may echo the page's own calls, which must not replace what the page was opened for.
    if (hasCalled) return;
    if (method === "ui/notifications/tool-input") host.input = params.arguments ?? {};
    if (method === "ui/notifications/tool-cancelled") {
      onOutcome({ refusal: { message: "The request was cancelled." } });
    }
    if (method === "ui/notifications/tool-result") {
      const contract = params._meta?.widget?.contract ?? WIDGET.contract;
      const refusal = { message: "This view cannot draw that answer. The assistant has it." };
      onOutcome(contract === WIDGET.contract ? outcomeOf(params) : { refusal });
    }
  }

  function onMessage({ id, method, params, result, error }, onOutcome) {
    if (method === undefined) {
      const { resolve, reject } = waiting.get(id) ?? {};
      waiting.delete(id);
      error ? reject?.(error) : resolve?.(result);
    } else if (id === undefined) {
      onNotification(method, params, onOutcome);
    } else if (method === "ping" || method === "ui/resource-teardown") {
      send({ id, result: {} });
    } else {
      send({ id, error: { code: -32601, message: "There is no such method." } });
    }
  }

  return {
    context: {},
    can: {},
    /** The arguments of the call whose answer is drawn. */
    input: {},

    async connect(onOutcome) {
      window.addEventListener("message", ({ source, data }) => {
        if (source === window.parent && data?.jsonrpc === "2.0") onMessage(data, onOutcome);
      });
      const { hostCapabilities, hostContext } = await request("ui/initialize", {
        protocolVersion: WIDGET.protocolVersion,
        appInfo: { name: WIDGET.contract, version: WIDGET.contract.split("/")[1] },
        appCapabilities: { availableDisplayModes: ["inline"] },
      });
      host.can = hostCapabilities ?? {};
      adopt(hostContext);
      send({ method: "ui/notifications/initialized" });
      new ResizeObserver(() => {
        const height = Math.ceil(document.body.getBoundingClientRect().height);
        send({ method: "ui/notifications/size-changed", params: { height } });
      }).observe(document.body);
    },

    async call(name, given) {
      hasCalled = true;
      try {
        return outcomeOf(await request("tools/call", { name, arguments: given }));
      } catch ({ message: detail }) {
        return { refusal: { message: `No answer came from ${WIDGET.product}.`, detail } };
      }
    },

    open: (url) => request("ui/open-link", { url }).catch(() => {}),

    /** Lets the model know what the person did here. Give it no text that people wrote. */
    tell(sentence) {
      told.push(sentence);
      if (!host.can.updateModelContext) return;
      // Each update replaces the one before.
      const content = [{ type: "text", text: told.join("\n") }];
      request("ui/update-model-context", { content }).catch(() => {});
    },
  };
})();
