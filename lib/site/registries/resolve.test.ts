import { expect, test } from "vitest";
import { parseRegistries } from "./model";
import { resolveImage } from "./resolve";
import { applyRewrite } from "./rewrite";

const FILE = parseRegistries(`
mirrors:
  docker.io:
    endpoint: [m.test:5000, "localhost:5000/v2/hub/"]
    rewrite: {"^library/(.*)": "hub/$1"}
  plain.test:
    endpoint: [http://plain.test]
  own.test:
    endpoint: [https://own.test]
    rewrite: {"^": "x/"}
  "*":
    endpoint: [https://all.test]
configs:
  m.test:5000: {tls: {ca_file: /ca}, auth: {username: me, password: hunter2}}
  "*": {tls: {insecure_skip_verify: true}}
`);

test.each([
  [
    "busybox",
    "https://m.test:5000/v2/hub/busybox/manifests/latest?ns=docker.io custom-ca password",
    "http://localhost:5000/v2/hub/hub/busybox/manifests/latest?ns=docker.io plain-http none",
    "https://registry-1.docker.io/v2/library/busybox/manifests/latest system-ca none",
  ],
  [
    "plain.test/a:1",
    "http://plain.test/v2/a/manifests/1 plain-http none",
    "https://plain.test/v2/a/manifests/1 system-ca none",
  ],
  ["own.test/a:1", "https://own.test/v2/a/manifests/1 system-ca none"],
  [
    "q.test/a:1",
    "https://all.test/v2/a/manifests/1?ns=q.test system-ca none",
    "https://q.test/v2/a/manifests/1 system-ca none",
  ],
])("%s", (image, ...expected) => {
  const resolution = resolveImage(FILE, image);
  expect(resolution?.attempts.map(({ url, tls, auth }) => `${url} ${tls} ${auth}`)).toEqual(expected);
  expect(JSON.stringify(resolution)).not.toContain("hunter2");
});

test("the default endpoint is disabled only for a registry with a mirror entry", () => {
  const options = { disableDefaultEndpoint: true };
  expect(resolveImage(FILE, "busybox", options)?.attempts.map(({ via }) => via)).toEqual(["mirror", "mirror"]);
  expect(resolveImage(parseRegistries(""), "busybox", options)?.attempts).toHaveLength(1);
});

const ALL = '"*": {endpoint: [all.test]}';
const LOGIN = "{auth: {username: me, password: p}}";
const CA = "{tls: {ca_file: /ca}}";
const OFF = { disableDefaultEndpoint: true };

test.each([
  [
    "a configs entry loses the * mirror",
    `mirrors: {${ALL}}\nconfigs: {r.test: ${CA}}`,
    {},
    "https://r.test custom-ca none",
  ],
  [
    "and keeps its default endpoint",
    `mirrors: {r.test: {endpoint: [m.test]}}\nconfigs: {r.test: ${CA}}`,
    OFF,
    "https://m.test system-ca none, https://r.test custom-ca none",
  ],
  [
    "an empty configs entry loses nothing",
    `mirrors: {${ALL}}\nconfigs: {r.test: }`,
    OFF,
    "https://all.test system-ca none",
  ],
  ["an empty mirror is discarded", `mirrors: {${ALL}, r.test: }`, OFF, "https://all.test system-ca none"],
  ["so it disables no default endpoint", "mirrors: {r.test: }", OFF, "https://r.test system-ca none"],
  ["unless the registry is embedded", `mirrors: {${ALL}, r.test: }`, { ...OFF, hasEmbeddedRegistry: true }, ""],
  ["a login under * is never used", `configs: {"*": ${LOGIN}}`, {}, "https://r.test system-ca none"],
  ["TLS under * reaches a registry with no entry", `configs: {"*": ${CA}}`, {}, "https://r.test custom-ca none"],
  [
    "but not beside a * mirror",
    `mirrors: {${ALL}}\nconfigs: {"*": ${CA}}`,
    {},
    "https://all.test system-ca none, https://r.test system-ca none",
  ],
  [
    "a backslash breaks the entry",
    "mirrors: {r.test: {endpoint: [m.test], rewrite: {'a\\.': b}}}",
    OFF,
    "https://r.test system-ca none",
  ],
  [
    "localhost with no port is HTTPS",
    "mirrors: {r.test: {endpoint: [localhost]}}",
    OFF,
    "https://localhost system-ca none",
  ],
  [
    "a token beats an encoded login",
    "configs: {r.test: {auth: {auth: YTpi, identity_token: t}}}",
    {},
    "https://r.test system-ca token",
  ],
])("%s", (_, text, node, expected) => {
  const attempts = resolveImage(parseRegistries(text), "r.test/a", node)?.attempts ?? [];
  expect(attempts.map(({ url, tls, auth }) => `${new URL(url).origin} ${tls} ${auth}`).join(", ")).toBe(expected);
});

test.each([
  ["(.*)", "p/$1", "p/a/b"],
  ["(.*)", "$1x", ""],
  ["(?P<n>a)", "${n}x$$", "ax$/b"],
  ["[ab]", "c", "c/c"],
  ["^z", "c", undefined],
])("rewrites %s to %s as Go does", (pattern, replacement, expected) => {
  expect(applyRewrite({ pattern, replacement }, "a/b")).toBe(expected);
});
