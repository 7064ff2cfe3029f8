import { expect, test } from "vitest";
import type { Json, JsonMap } from "@/lib/kube/types";
import { parseHosts } from "./entries";
import { planRke2Hosts, readRke2Hosts } from "./rke2";

const hosts = (text: string) => parseHosts(text).entries;
const values = (...plugins: Json[]): JsonMap => ({
  servers: [
    { zones: [{ zone: "corp.test." }], port: 53, plugins: [{ name: "forward", parameters: ". 10.0.0.53" }] },
    {
      zones: [{ zone: ".", use_tcp: true }],
      port: 53,
      plugins: [
        { name: "errors" },
        ...plugins,
        { name: "forward", parameters: ". /etc/resolv.conf" },
        { name: "cache", parameters: 30 },
      ],
    },
  ],
});
const withBlock = (configBlock: string): JsonMap => values({ name: "hosts", configBlock });

test("adds a hosts plugin, and takes it away again", () => {
  const servers = planRke2Hosts(hosts("10.0.0.1 a.test"), values());
  expect({ servers }).toEqual(withBlock("10.0.0.1 a.test\nfallthrough"));
  expect(readRke2Hosts({ servers })).toEqual(hosts("10.0.0.1 a.test"));
  expect(planRke2Hosts([], { servers })).toEqual(values().servers);
});

test("changes one entry, and keeps the other lines as they are", () => {
  const before = withBlock("# site\n10.0.0.1  a.test # old\n10.0.0.2 b.test\nttl 60\nfallthrough\n");
  expect(planRke2Hosts(hosts("10.0.0.1 a.test\nfd00::2 b.test"), before)).toEqual(
    withBlock("# site\n10.0.0.1  a.test # old\nfd00::2 b.test\nttl 60\nfallthrough").servers,
  );
});

test.each([
  ["a.test", {}, "no server"],
  ["a.corp.test", values(), "Another server"],
  ["a.test", values({ name: "hosts", parameters: "/etc/hosts lab.test" }), "limited to zones"],
  ["a.test", values({ name: "hosts" }, { name: "hosts" }), "only once"],
])("refuses %s, case %#", (name, current, words) => {
  expect(() => planRke2Hosts(hosts(`10.0.0.1 ${name}`), current)).toThrow(words);
});
