import fc from "fast-check";
import { expect, test } from "vitest";
import { entriesWithout, parseHosts } from "./entries";
import { HOSTS_KEY, planK3sHosts, readK3sHosts } from "./k3s";

const Corefile = `.:53 {
  kubernetes site.internal in-addr.arpa
  hosts /etc/coredns/NodeHosts {
    fallthrough
  }
  import /etc/coredns/custom/*.override
  forward . 10.9.9.9
}
import /etc/coredns/custom/*.server
`;
const CUSTOM = { "corp.server": "corp.test:53 {\n hosts {\n  10.0.0.7 wiki.corp.test\n }\n forward . 10.0.0.53\n}" };
const hosts = (text: string) => parseHosts(text).entries;

test("gives each name a block that forwards as before", () => {
  const { data } = planK3sHosts(hosts("10.0.0.1 repo.test repo.corp.test"), { Corefile }, CUSTOM);
  expect(data[HOSTS_KEY]).toMatch(/^repo\.test:53 \{[^]*10\.9\.9\.9[^]*^repo\.corp\.test:53 \{[^]*10\.0\.0\.53/m);
  expect(readK3sHosts(data).others).toEqual([{ key: "corp.server", entries: hosts("10.0.0.7 wiki.corp.test") }]);
});

test("says which present entries a name would hide", () => {
  const { notes } = planK3sHosts(hosts("10.0.0.1 lab.test"), { Corefile, NodeHosts: "10.0.0.2 n1.lab.test" });
  expect(notes).toEqual([expect.stringContaining("n1.lab.test")]);
});

test.each([
  ["corp.test", { Corefile }, CUSTOM, "The key corp.server already serves"],
  ["a.test", { Corefile: `${Corefile}A.test. {\n}` }, {}, "The Corefile already serves"],
  ["local", { Corefile }, {}, "cluster.local"],
  ["svc.site.internal", { Corefile }, {}, "site.internal"],
  ["a.test", { Corefile: ".:53 {\n}" }, {}, "does not import"],
  ["a.test", undefined, {}, "cannot read"],
  ["a.test", { Corefile }, { "a.override": "hosts {\n}" }, "only once"],
  ["a.test", { Corefile }, { [HOSTS_KEY]: "b.test {\n log\n}" }, "did not write"],
  ["a.test {\n}", { Corefile }, {}, "not valid"],
])("refuses %j, case %#", (name, packaged, custom, words) => {
  expect(() => planK3sHosts([{ address: "10.0.0.1", names: [name] }], packaged, custom)).toThrow(words);
});

test("any list replaces the one before, and an empty one leaves the rest as it was", () => {
  const names = fc.array(fc.constantFrom("a.test", "b.a.test", "c", "x.corp.test"), { minLength: 1, maxLength: 3 });
  const list = fc.array(fc.record({ address: fc.constantFrom("10.0.0.1", "10.0.0.2", "fd00::1"), names }), {
    maxLength: 4,
  });
  const property = fc.property(list, list, (first, second) => {
    const { data } = planK3sHosts(second, { Corefile }, planK3sHosts(first, { Corefile }, CUSTOM).data);
    const { entries } = readK3sHosts(data);
    expect([entriesWithout(entries, second), entriesWithout(second, entries)]).toEqual([[], []]);
    expect(planK3sHosts([], { Corefile }, data).data).toEqual(CUSTOM);
  });
  fc.assert(property, { seed: 1 });
});
