import { expect, test } from "vitest";
import { formFromPulls, hostInPullError, mergeForms } from "./form";

test.each([
  ['failed to do request: Head "https://m.test:5000/v2/a/b/manifests/1?ns=docker.io": x509', "m.test:5000"],
  ["pulling from host r.test failed with status code [manifests 1]: 401 Unauthorized", "r.test"],
  ['failed to fetch anonymous token: Get "https://auth.test/token?scope=x": EOF', undefined],
  ["docker.io/library/a:1: not found", undefined],
])("finds the host in %s", (message, host) => {
  expect(hostInPullError(message)).toBe(host);
});

test("adding a pull to a form keeps what was typed", () => {
  const mirror = { registry: "a.test", endpoints: ["https://m.test"], rewrites: [] };
  const typed = { mirrors: [mirror], configs: [{ host: "b.test", tls: { ca_file: "/ca.crt" } }] };
  const more = formFromPulls([
    { image: "a.test/x", cause: "unreachable" },
    { image: "b.test/x", cause: "untrusted" },
    { image: "b.test/y", cause: "unauthorized" },
  ]);
  expect(mergeForms(typed, more)).toEqual({
    mirrors: [mirror],
    configs: [{ host: "b.test", tls: { ca_file: "/ca.crt" }, auth: { username: "", password: "" } }],
  });
});
