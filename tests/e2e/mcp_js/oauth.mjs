// `oauth.mjs --oauth --oauth-strict`: the official SDK's example server with OAuth, kept to loopback.
// The example has no refresh tokens. With LIFETIME, in seconds, it gets some that are good for one use.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, Server } from "node:net";
import { DemoInMemoryAuthProvider } from "@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js";
import { InvalidGrantError } from "@modelcontextprotocol/sdk/server/auth/errors.js";

async function freePort() {
  const holder = createServer().listen(0, "127.0.0.1");
  await once(holder, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (holder.address());
  await once(holder.close(), "close");
  return String(port);
}

/** @param {number} lifetime */
function addRefreshTokens(lifetime) {
  /** @typedef {{tokens: Map<string, {expiresAt: number}>}} Store */
  /** @type {Map<string, object>} */
  const unused = new Map();
  /** @param {unknown} provider @param {object | undefined} facts */
  const issue = (provider, facts = {}) => {
    const [access, refresh] = [randomUUID(), randomUUID()];
    /** @type {Store} */ (provider).tokens.set(access, {
      ...facts,
      expiresAt: Date.now() + lifetime * 1000,
    });
    unused.set(refresh, facts);
    return {
      access_token: access,
      token_type: "bearer",
      expires_in: lifetime,
      refresh_token: refresh,
    };
  };
  const example = DemoInMemoryAuthProvider.prototype;
  const exchange = example.exchangeAuthorizationCode;
  example.exchangeAuthorizationCode = async function (client, code) {
    const { access_token } = await exchange.call(this, client, code);
    return issue(
      this,
      /** @type {Store} */ (/** @type {unknown} */ (this)).tokens.get(access_token),
    );
  };
  example.exchangeRefreshToken = async function (_client, token) {
    const facts = unused.get(token);
    if (!unused.delete(token)) throw new InvalidGrantError("The refresh token has been used");
    return issue(this, facts);
  };
}

const port = await freePort();
Object.assign(process.env, { MCP_PORT: port, MCP_AUTH_PORT: await freePort() });
if (process.env.LIFETIME) addRefreshTokens(Number(process.env.LIFETIME));

const listen = Server.prototype.listen;
Object.assign(Server.prototype, {
  /** @this {Server} @param {string | number} own */
  listen(own) {
    const announce = () => String(own) === port && console.error(`http://127.0.0.1:${port}/mcp`);
    return Reflect.apply(listen, this, [Number(own), "127.0.0.1", announce]);
  },
});
console.log = () => {};
await import("@modelcontextprotocol/sdk/examples/server/simpleStreamableHttp.js");
