import { createServer, type RequestListener } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { join } from "node:path";
import { makeCertificates } from "../support/certificates";
import { sha256 } from "../support/objects";
import { listen, LOOPBACK } from "../support/ports";
import { pack, type Package } from "./pack";
import { registryRoutes, repositoryRoutes, type Routes } from "./routes";
import { SYSTEM_CHARTS } from "./system";
import { TROUBLED_CHARTS } from "./troubled";
import { web } from "./web";

export interface ChartRepository {
  url: string;
  /** Signed by `caPem` for 127.0.0.1, localhost and *.example.test. */
  tlsUrl: string;
  caPem: string;
  /** Wants `username` and `password`. */
  privateUrl: string;
  username: string;
  password: string;
  /** Speaks plain HTTP. A chart is `${ociUrl}/web`. */
  ociUrl: string;
  privateOciUrl: string;
  /** The packed chart; by default its newest version. */
  archive(name: string, version?: string): Buffer;
  path(name: string, version?: string): string;
  stop(): Promise<void>;
}

const USERNAME = "chart-reader";
const PASSWORD = "sandbox-repo-password";

/** Serves the sandbox's charts on loopback, in each way that a HelmChart can fetch one. */
export async function startChartRepository(dir: string): Promise<ChartRepository> {
  const packages = [web("1.0.0"), web("1.1.0"), ...SYSTEM_CHARTS, ...TROUBLED_CHARTS].map((chart) => pack(chart, dir));
  const { caPem, certPem, keyPem } = await makeCertificates(join(dir, "pki"), "sandbox-charts");
  const serve = handler(new Map([...repositoryRoutes(packages), ...registryRoutes(packages)]));
  const [open, tls, locked] = await Promise.all([
    listen(createServer(serve)),
    listen(createTlsServer({ cert: certPem, key: keyPem }, serve)),
    listen(createServer(withLogin(serve))),
  ]);

  function find(name: string, version?: string): Package {
    const matches = packages.filter(
      ({ metadata }) => metadata.name === name && (!version || metadata.version === version),
    );
    const newest = matches.at(-1);
    if (!newest) throw new Error(`The sandbox has no chart ${name} ${version ?? ""}`);
    return newest;
  }

  return {
    url: `http://${LOOPBACK}:${open.port}`,
    tlsUrl: `https://${LOOPBACK}:${tls.port}`,
    caPem,
    privateUrl: `http://${LOOPBACK}:${locked.port}`,
    username: USERNAME,
    password: PASSWORD,
    ociUrl: `oci://${LOOPBACK}:${open.port}/charts`,
    privateOciUrl: `oci://${LOOPBACK}:${locked.port}/charts`,
    archive: (name, version) => find(name, version).archive,
    path: (name, version) => find(name, version).path,
    async stop() {
      await Promise.all([open.close(), tls.close(), locked.close()]);
    },
  };
}

function handler(routes: Routes): RequestListener {
  return ({ method, url = "" }, response) => {
    if (method !== "GET" && method !== "HEAD") return void response.writeHead(405).end();
    const route = routes.get(url.replace(/\?.*/, ""));
    if (!route) return void response.writeHead(404).end();
    const { type, body } = route;
    const digest = `sha256:${sha256(body)}`;
    response.writeHead(200, { "content-type": type, "content-length": body.length, "docker-content-digest": digest });
    response.end(body);
  };
}

function withLogin(serve: RequestListener): RequestListener {
  return (request, response) => {
    if (request.headers.authorization === `Basic ${btoa(`${USERNAME}:${PASSWORD}`)}`) serve(request, response);
    else response.writeHead(401, { "www-authenticate": 'Basic realm="charts"' }).end();
  };
}
