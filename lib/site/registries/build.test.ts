import fc from "fast-check";
import { expect, test } from "vitest";
import { buildRegistries } from "./build";
import { formFromPulls, formGaps } from "./form";
import { lintRegistries } from "./lint";
import { parseRegistries, type Registries } from "./model";
import { registriesPlacement } from "./placement";
import { resolveImage } from "./resolve";

const ORIGINAL = `# Site A
mirrors:
  docker.io:
    endpoint:
      - https://old.test # the old one
  quay.io:
configs:
  old.test:
    auth:
      username: me
      password: 0123 # keep
`;
const mirror = (registry: string, ...endpoints: string[]): Registries => ({
  mirrors: [{ registry, endpoints, rewrites: [] }],
  configs: [],
});

test("goes from failing pulls to a sound file", () => {
  const form = formFromPulls(
    [
      { image: "rancher/klipper-helm:v1", cause: "unreachable" },
      { image: "busybox", cause: "not-found" },
      { image: "plain.test:5000/a", cause: "plain-http" },
      { image: "ca.test:8443/a", cause: "untrusted" },
      { image: "other.test/a", cause: "wrong-platform" },
    ],
    "rke2",
  );
  expect(formGaps(form)).toEqual(["Give the address of the mirror for docker.io."]);
  form.mirrors[0]!.endpoints = ["https://m.test"];
  const text = buildRegistries(form);
  expect(text).toBe(`mirrors:
  docker.io:
    endpoint:
      - https://m.test
  plain.test:5000:
    endpoint:
      - http://plain.test:5000
configs:
  ca.test:8443:
    tls:
      ca_file: /etc/rancher/rke2/certs/ca.test-8443-ca.crt
`);
  expect(lintRegistries(text)).toEqual([]);
});

test("asks for a login where a pull was refused", () => {
  expect(formGaps(formFromPulls([{ image: "r.test/a", cause: "unauthorized" }]))).toHaveLength(1);
});

test("puts a new endpoint first, and keeps all else", () => {
  expect(buildRegistries(mirror("docker.io", "https://new.test"), ORIGINAL)).toBe(
    ORIGINAL.replace("      - https://old", "      - https://new.test\n      - https://old"),
  );
});

test("a form read from a file changes nothing in it", () => {
  expect(buildRegistries(parseRegistries(ORIGINAL), ORIGINAL)).toBe(ORIGINAL);
});

test.each([
  ["*", "r.test", undefined],
  ["docker.io", "registry-1.docker.io", { username: "me", password: "p" }],
  ["docker.io", "r.test", undefined],
])("with a login under %s, a new CA for %s leaves it the login that it had", (key, host, auth) => {
  const original = `configs:\n  "${key}":\n    auth: {username: me, password: p}\n`;
  const added = { host, tls: { ca_file: "/ca.crt" } };
  const { configs } = parseRegistries(buildRegistries({ mirrors: [], configs: [added] }, original));
  expect(configs).toEqual([...parseRegistries(original).configs, { ...added, auth }]);
});

test("a new login is not mixed with the fallback's, but keeps its CA", () => {
  const added = { host: "r.test", auth: { username: "me", password: "p" } };
  const original = 'configs:\n  "*": {auth: {identity_token: t}, tls: {ca_file: /ca.crt}}\n';
  const { configs } = parseRegistries(buildRegistries({ mirrors: [], configs: [added] }, original));
  expect(configs[1]).toEqual({ ...added, tls: { ca_file: "/ca.crt" } });
});

test("a registry's first own mirror goes ahead of those that * gave it", () => {
  const original = 'mirrors:\n  "*": {endpoint: [all.test], rewrite: {a: b}}\n';
  expect(parseRegistries(buildRegistries(mirror("docker.io", "new.test"), original)).mirrors[1]).toEqual({
    registry: "docker.io",
    endpoints: ["new.test", "all.test"],
    rewrites: [{ pattern: "a", replacement: "b" }],
  });
});

const WILDCARD = 'mirrors:\n  "*": {endpoint: [all.test], rewrite: {"^": site/}}\n';
const CA = { host: "r.test", tls: { ca_file: "/ca.crt" } };

test.each([
  ["a new CA", { mirrors: [], configs: [CA] }, WILDCARD],
  ["a new CA beside an empty mirror", { mirrors: [], configs: [CA] }, `${WILDCARD}  r.test:\n`],
  ["a new * mirror", parseRegistries(WILDCARD), "configs: {r.test: {tls: {ca_file: /ca.crt}}}\n"],
  ["both at once", { ...parseRegistries(WILDCARD), configs: [CA] }, ""],
])("%s leaves a registry on the * mirror", (_, form, original) => {
  const text = buildRegistries(form, original);
  expect(resolveImage(parseRegistries(text), "r.test/a")?.attempts).toMatchObject([
    { url: "https://all.test/v2/site/a/manifests/latest?ns=r.test" },
    { via: "default", caFile: "/ca.crt" },
  ]);
  expect(lintRegistries(text)).toEqual([]);
});

test.each([
  [{ username: "me", password: "old" }, { identity_token: "new" }],
  [
    { identity_token: "old", auth: "YTpi" },
    { username: "me", password: "new" },
  ],
])("the login %j gives way to a new one", (old, auth) => {
  const original = JSON.stringify({ configs: { "r.test": { auth: old } } });
  const text = buildRegistries({ mirrors: [], configs: [{ host: "r.test", auth }] }, original);
  expect(parseRegistries(text).configs).toEqual([{ host: "r.test", auth }]);
});

test("asks for an endpoint and for a rewrite's pattern, unless the node can do without", () => {
  const form = {
    mirrors: [{ registry: "docker.io", endpoints: [], rewrites: [{ pattern: "", replacement: "" }] }],
    configs: [],
  };
  expect(formGaps(form)).toEqual([expect.stringContaining("address"), expect.stringContaining("rewrite")]);
  expect(formGaps(mirror("docker.io"), ORIGINAL)).toEqual([]);
  expect(formGaps(mirror("docker.io"), "", { hasEmbeddedRegistry: true })).toEqual([]);
});

test("keeps a file that holds only a comment", () => {
  expect(buildRegistries(mirror("*", "m.test"), "# none yet\n")).toContain("# none yet");
});

test.each(["a: b: c", "mirrors: [a]", "mirrors:\n  a.test: &m {endpoint: [x.test]}\n  b.test: *m\n"])(
  "refuses to merge into %j",
  (text) => {
    expect(() => buildRegistries(mirror("a.test", "m.test"), text)).toThrow("pasted file");
  },
);

test("any password and rewrite reads back, beside the original's entries", () => {
  const text = fc.oneof(fc.string({ minLength: 1 }), fc.constantFrom("yes", "0123", "1e3", "null", "*"));
  const property = fc.property(text, text, text, (password, pattern, replacement) => {
    const form: Registries = {
      mirrors: [{ registry: "*", endpoints: ["m.test"], rewrites: [{ pattern, replacement }] }],
      configs: [{ host: "m.test", auth: { username: "u", password } }],
    };
    const { mirrors, configs } = parseRegistries(ORIGINAL);
    const built = buildRegistries(form, ORIGINAL);
    expect(parseRegistries(built)).toEqual({
      mirrors: [...mirrors, ...form.mirrors],
      configs: [...configs, ...form.configs],
    });
    expect(buildRegistries(form, built)).toBe(built);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test.each([
  [{ distribution: "k3s" }, "/etc/rancher/k3s/registries.yaml", "restart k3s-agent"],
  [{ distribution: "rke2" }, "/etc/rancher/rke2/registries.yaml", "restart rke2-server"],
  [{ distribution: "rke2", reader: "system-agent" }, "/etc/rancher/agent/registries.yaml", "agentRegistriesFile"],
  [{ distribution: "rke2", reader: "rancher" }, undefined, "spec.rkeConfig.registries"],
] as const)("places the file for %j", (site, path, words) => {
  const placement = registriesPlacement(site);
  expect(placement.path).toBe(path);
  expect(JSON.stringify(placement.steps)).toContain(words);
});
