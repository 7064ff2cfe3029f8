import { expect, test } from "vitest";
import type { FailingPull } from "./form";
import { lintRegistries } from "./lint";

const mirror = (address: string, more = ""): string => `mirrors:\n  docker.io:\n    endpoint: ["${address}"]\n${more}`;
const rewrite = (rule: string): string => mirror("m.test", `    rewrite:\n      ${rule}\n`);
const config = (host: string, body = "tls: {ca_file: /ca}"): string => `configs:\n  "${host}":\n    ${body}\n`;
const found = (text: string, images?: string[], pulls?: FailingPull[]): string =>
  lintRegistries(text, images, pulls)
    .map(({ severity, code, line }) => `${severity} ${code}:${line}`)
    .join();

test.each([
  "",
  'mirrors:\n  "*":\n  docker.io: {}\n',
  mirror("https://m.test:5000") + config("m.test:5000"),
  mirror("http://[fd00::1]:5000/v2/proxy"),
  mirror("m.test") + config("other.test"),
  config("r.test", "auth: {username: 1000, password: 0123}"),
  config("r.test", "auth: {auth: YTpi}"),
  "auths: {}\n",
  config("r.test", "auth: {username: robot$ci, password: '#pa$SWORD'}"),
  mirror("m.test").replace("docker.io", '"*"') + config("m.test"),
  mirror("docker.io") + config("registry-1.docker.io"),
  rewrite("'^a[.]b\\\\.c/(.*)': $1"),
  rewrite('"^library/": ""'),
  rewrite('"^(?:rancher|library)/(?P<rest>.*)": "hub/${rest}-$1"'),
])("stays silent on %j", (text) => expect(found(text)).toBe(""));

test.each([
  [mirror("m.test").replace("endpoint", "endpoints"), "error field-unknown:3"],
  ["mirrors:\n  docker.io:\n    endpoint: https://m.test\n", "error field-invalid:3"],
  ["mirrors:\n  *:\n", "error manifest-unparsable:2"],
  ['mirrors:\n  "*.test": {}\n', "error field-invalid:2"],
  ["mirrors:\n  index.docker.io: {}\n", "warning field-invalid:2"],
  [mirror("oci://m.test"), "error field-invalid:3"],
  [mirror("https://${HOST}"), "error placeholder-left:3"],
  [mirror("https://m.test/project"), "warning field-invalid:3"],
  [mirror("m.test:80"), "warning field-invalid:3"],
  [mirror("http://m.test") + config("m.test"), "warning field-invalid:3"],
  [mirror("https://m.test:5000") + config("m.test"), "error field-invalid:5"],
  [mirror("https://m.test") + config("m.test:443"), "error field-invalid:5"],
  [mirror("https://m.test") + config("https://m.test"), "error field-invalid:5"],
  [mirror("https://m.test") + config("docker.io"), "warning field-invalid:5"],
  [config("r.test", "auth: {token: a}"), "error field-unknown:3"],
  [config("r.test", "auth: {auth: 'a:b'}"), "error field-invalid:3"],
  [config("r.test", "tls: {cert_file: /a}"), "error field-invalid:3"],
  [config("r.test", "tls: {insecure_skip_verify: yes}"), "info field-invalid:3"],
  [config("r.test", "auth:\n      username: me\n      password: #x"), "error field-invalid:5"],
  [config("r.test", "auth: {username: me}"), "error field-invalid:3"],
  [config("r.test", "auth: {username: me, password: “p”}"), "error field-invalid:3"],
  [config("r.test", "auth: {password: p}"), "error field-invalid:3"],
  [config("r.test", "auth:\n      identity_token: #x"), "error field-invalid:4"],
  [config("r.test", "auth: {username: me, pasword: p}"), "error field-unknown:3"],
  [config("r.test", "auth: {username: me, password: p, identity_token: t}"), "warning field-invalid:3"],
  [config("r.test", "auth: {username: me, password: $REGISTRY_PASSWORD}"), "error placeholder-left:3"],
  [config("r.test", "tls: {ca_file: $HOME/ca.crt}"), "error placeholder-left:3"],
  [config("r.test", "tls: {ca_file: ~/ca.crt}"), "error field-invalid:3"],
  [config("r.test", "tls: {ca_file: ca.crt}"), "error field-invalid:3"],
  [mirror("https://$host:5000"), "error placeholder-left:3"],
  ["mirrors:\n  %%REGISTRY%%:\n    endpoint: [m.test]\n", "error placeholder-left:2"],
  [config("*", "auth: {username: me, password: p}"), "warning field-invalid:3"],
  [mirror("m.test") + config("*"), "warning field-invalid:3"],
  [mirror("m.test").replace("docker.io", '"*"') + config("*"), "warning field-invalid:6"],
  [mirror("m.test").replace("docker.io", '"*"') + config("r.test"), "warning field-invalid:5"],
  [mirror("mirror.site.test") + config("miror.site.test"), "warning field-invalid:5"],
  ["auths:\n  r.test: {auth: YTpi}\n", "warning field-invalid:1"],
  [rewrite("'^a\\.b/(.*)': $1"), "error field-invalid:5"],
  [rewrite('"^rancher/(.*)": ""'), "error field-invalid:5"],
  [rewrite('"(?=a)": b'), "error field-invalid:5"],
  [rewrite('"(.*)": "$1_copy"'), "error field-invalid:5"],
  [rewrite('"^docker.io/(.*)": "$1"'), "warning field-invalid:5"],
  [`${mirror("a.test")}mirrors: {}\n`, "warning field-repeated:4"],
])("finds the fault in %j", (text, expected) => expect(found(text)).toBe(expected));

test("holds a rewrite to the images of its own registry", () => {
  const text = rewrite('"^busybox$": a');
  expect(found(text, ["busybox"])).toBe("warning field-invalid:5");
  expect(found(text, ["quay.io/a/b"])).toBe("");
});

test("never quotes a login", () => {
  const problems = lintRegistries(mirror("https://me:hunter2@m.test") + config("me:hunter2@m.test", "auth: hunter2"));
  expect(problems).toHaveLength(3);
  expect(JSON.stringify(problems)).not.toContain("hunter2");
});

test("takes two ports of one name for two registries, where images use both", () => {
  const text = `mirrors:\n  r.test:5000:\n    endpoint: [http://r.test:5000]\n${config("r.test:5443")}`;
  expect(found(text, ["r.test:5443/a"])).toBe("");
  expect(found(text, ["r.test:5000/a"], [{ image: "r.test:5443/a", cause: "untrusted" }])).toBe("");
  expect(found(text, ["r.test:5000/a"])).toBe("error field-invalid:5");
});

test.each(["*", "*.site.test"])("blames the unquoted key %s, not the lines below it", (key) => {
  expect(lintRegistries(`mirrors:\n  ${key}:\n    endpoint:\n      - m.test\n`)).toMatchObject([
    { line: 2, column: 3, message: expect.stringContaining("quotes") },
  ]);
});

test("finds a host that neither an endpoint nor an image has", () => {
  const text = mirror("m.test") + config("other.test");
  expect(found(text, ["busybox"])).toBe("warning field-invalid:5");
  expect(found(text, ["other.test/a"])).toBe("");
});

test("finds a mirror key without the image's port", () => {
  const text = "mirrors:\n  r.test:\n    endpoint: [m.test]\n";
  expect(found(text, [], [{ image: "r.test:5000/a", cause: "unreachable" }])).toBe("error field-invalid:2");
  expect(found(text, ["r.test:5000/a"])).toBe("warning field-invalid:2");
  expect(found(text, ["r.test:5000/a", "r.test/a"])).toBe("");
});

test.each([
  ["mirrors:\n  r.test:5000:\n    endpoint: [r.test:5000]\n", "error field-invalid:3"],
  ["mirrors:\n  r.test:5000:\n    endpoint: [http://r.test:5000]\n", ""],
  [mirror("https://r.test:5000"), "warning field-invalid:1,error field-invalid:3"],
  [config("r.test:5000"), "error field-invalid:2"],
])("holds %j to a registry that is known to speak HTTP", (text, expected) => {
  expect(found(text, [], [{ image: "r.test:5000/a", cause: "plain-http" }])).toBe(expected);
});
