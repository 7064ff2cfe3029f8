// `refloat serve` with hot reload. It takes the flags of `serve`, and shows the demo unless they name a source.
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import next from "next";
import { main } from "../dist/cli/main.js";

async function startDevServer({ host, port }, root) {
  // Next would ask the registry for its latest version, and gives up on an address that is none.
  process.env.npm_config_registry = "http";
  const app = next({ dev: true, dir: fileURLToPath(root), hostname: host, port });
  await app.prepare();
  createServer(app.getRequestHandler()).listen(port, host);
}

const [node, script, ...flags] = process.argv;
const source = flags.some((flag) => /^--(kubeconfig|context|snapshot|in-cluster)/.test(flag)) ? [] : ["--demo"];
// Always on loopback: Next answers its own addresses, such as that of hot reload, before the guard.
const serve = ["serve", ...source, ...flags, "--host", "127.0.0.1"];
await main([node, script, ...serve], new URL("..", import.meta.url), startDevServer);
