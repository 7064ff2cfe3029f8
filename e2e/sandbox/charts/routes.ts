import { basename } from "node:path";
import { stringify } from "yaml";
import { sha256 } from "../support/objects";
import type { Package } from "./pack";

export type Routes = Map<string, { type: string; body: Buffer }>;

const MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json";

const json = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));

function versionsByName(packages: Package[]): [string, Package[]][] {
  const names = new Set(packages.map(({ metadata }) => metadata.name));
  return [...names].map((name) => [name, packages.filter(({ metadata }) => metadata.name === name)]);
}

/** A classic repository. The archives are also where a server keeps its static files. */
export function repositoryRoutes(packages: Package[]): Routes {
  const entries = versionsByName(packages).map(([name, versions]) => [
    name,
    versions.map(({ metadata, path, archive }) => ({ ...metadata, urls: [basename(path)], digest: sha256(archive) })),
  ]);
  const index = stringify({ apiVersion: "v1", entries: Object.fromEntries(entries) });
  const routes: Routes = new Map([["/index.yaml", { type: "text/yaml", body: Buffer.from(index) }]]);
  for (const { path, archive } of packages) {
    for (const folder of ["/", "/static/charts/"]) {
      routes.set(folder + basename(path), { type: "application/gzip", body: archive });
    }
  }
  return routes;
}

/** The part of the OCI distribution API that a pull needs, with every chart under `charts/`. */
export function registryRoutes(packages: Package[]): Routes {
  const routes: Routes = new Map([["/v2/", { type: "application/json", body: json({}) }]]);
  for (const [name, versions] of versionsByName(packages)) {
    const root = `/v2/charts/${name}`;
    const addBlob = (mediaType: string, body: Buffer): object => {
      const digest = `sha256:${sha256(body)}`;
      routes.set(`${root}/blobs/${digest}`, { type: "application/octet-stream", body });
      return { mediaType, digest, size: body.length };
    };
    const tags = versions.map(({ metadata }) => metadata.version);
    routes.set(`${root}/tags/list`, { type: "application/json", body: json({ name: `charts/${name}`, tags }) });
    for (const { metadata, archive } of versions) {
      const body = json({
        schemaVersion: 2,
        mediaType: MANIFEST_TYPE,
        config: addBlob("application/vnd.cncf.helm.config.v1+json", json(metadata)),
        layers: [addBlob("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)],
      });
      for (const reference of [metadata.version, `sha256:${sha256(body)}`]) {
        routes.set(`${root}/manifests/${reference}`, { type: MANIFEST_TYPE, body });
      }
    }
  }
  return routes;
}
