import { expect, test } from "vitest";
import { lintRegistries } from "./lint";

const mirror = (address: string, more = ""): string => `mirrors:\n  docker.io:\n    endpoint: ["${address}"]\n${more}`;
const rewrite = (rule: string): string => mirror("m.test", `    rewrite:\n      ${rule}\n`);
const config = (host: string, body = "tls: {ca_file: /ca}"): string => `configs:\n  "${host}":\n    ${body}\n`;
const found = (text: string, images?: string[]): string =>
  lintRegistries(text, images)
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
  expect(found(text, ["r.test:5000/a"])).toBe("error field-invalid:5");
});
