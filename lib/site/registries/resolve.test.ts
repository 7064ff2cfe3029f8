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
    "https://registry-1.docker.io/v2/library/busybox/manifests/latest unverified none",
  ],
  [
    "plain.test/a:1",
    "http://plain.test/v2/a/manifests/1 plain-http none",
    "https://plain.test/v2/a/manifests/1 unverified none",
  ],
  ["own.test/a:1", "https://own.test/v2/a/manifests/1 unverified none"],
  [
    "q.test/a:1",
    "https://all.test/v2/a/manifests/1?ns=q.test system-ca none",
    "https://q.test/v2/a/manifests/1 unverified none",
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

test.each([
  ["(.*)", "p/$1", "p/a/b"],
  ["(.*)", "$1x", ""],
  ["(?P<n>a)", "${n}x$$", "ax$/b"],
  ["[ab]", "c", "c/c"],
  ["^z", "c", undefined],
])("rewrites %s to %s as Go does", (pattern, replacement, expected) => {
  expect(applyRewrite({ pattern, replacement }, "a/b")).toBe(expected);
});
