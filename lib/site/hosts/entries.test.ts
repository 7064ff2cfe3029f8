import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { checkedEntries, entriesWith, formatHosts, parseHosts } from "./entries";
import { nodeHostsOf } from "./on-node";

test("reads a whole hosts file as Windows saves it", () => {
  const text =
    "\uFEFF# Site\r\n127.0.0.1 localhost\r\nfe80::1%lo0 localhost\r\n10.0.0.1\tA.test. b # c\r\n\r\nFD00:0::1 a.test\r\n10.0.0.1 b d";
  expect(parseHosts(text)).toEqual({
    entries: [
      { address: "10.0.0.1", names: ["a.test", "b", "d"] },
      { address: "fd00::1", names: ["a.test"] },
    ],
    errors: [],
  });
});

test.each([
  ["a.test 10.0.0.1", "must come first"],
  ["010.0.0.1 a", "must start with"],
  ["10.0.0.1:443 a", "must start with"],
  ["10.0.0.1", "must follow"],
  ["10.0.0.1 *.test", "wildcard"],
  ["10.0.0.1 https://a.test", "only letters"],
  ["10.0.0.1 a }", "only letters"],
])("refuses %s by its line", (line, words) => {
  expect(parseHosts(`10.0.0.2 ok\n${line}`).errors).toEqual([{ line: 2, message: expect.stringContaining(words) }]);
});

test("what is written reads back", () => {
  const entry = fc.record({
    address: fc.oneof(fc.ipV4(), fc.ipV6()),
    names: fc.array(fc.domain(), { minLength: 1, maxLength: 3 }),
  });
  const property = fc.property(fc.array(entry, { maxLength: 4 }), (entries) => {
    expect(parseHosts(formatHosts(entries))).toEqual({ entries: checkedEntries(entries), errors: [] });
  });
  fc.assert(property, { seed: 1 });
});

test("gives the node's lines and a cloud-init snippet", () => {
  const { lines, cloudInit } = nodeHostsOf([{ address: "10.0.0.1", names: ["a.test"] }]);
  expect(lines).toBe("10.0.0.1 a.test\n");
  expect(cloudInit).toMatch(/^#cloud-config\n/);
  expect(parse(cloudInit).bootcmd).toEqual([
    "grep -qxF '10.0.0.1 a.test' /etc/hosts || echo '10.0.0.1 a.test' >> /etc/hosts",
  ]);
});

test("an added name moves within its address family, and keeps the other", () => {
  const entriesOf = (text: string) => parseHosts(text).entries;
  const present = entriesOf("10.0.0.1 a.test b.test\n10.0.0.3 c.test\nfd00::1 a.test");
  expect(formatHosts(entriesWith(present, entriesOf("10.0.0.2 a.test c.test")))).toBe(
    "10.0.0.1 b.test\nfd00::1 a.test\n10.0.0.2 a.test c.test\n",
  );
});
