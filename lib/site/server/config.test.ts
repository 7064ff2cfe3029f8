import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { lintUnlessForeign } from "@/lib/site/lint-file";
import { parseYaml } from "@/lib/yaml/parse";
import { mergeConfig } from "./config";

const filesOf = (...texts) => texts.map((text, i) => ({ path: `${i}.yaml`, parsed: parseYaml(text) }));
const merged = (...texts) => Object.fromEntries(mergeConfig(filesOf(...texts)).map(({ key, values }) => [key, values]));

describe("the merge", () => {
  test.each([
    [["a: [x, z]", "a: [w]"], ["w"]],
    [
      ["a: x", "a+: [z]", "a+: w"],
      ["x", "z", "w"],
    ],
    [["a+: x"], ["x"]],
    [["a: [x]", "a: []"], []],
    [["a:", "a+: x"], ["x"]],
    [["a: x", "a+:"], ["x"]],
    [["a+: x\na+: z"], ["x", "z"]],
    [["a: yes"], ["true"]],
    [["a: 0644"], ["420"]],
    [["a: x\n---\na: z"], ["x"]],
    [['\uFEFF{"a": ["x"]}\r\n'], ["x"]],
  ])("of %j gives %j", (texts, values) => expect(merged(...texts).a).toEqual(values));

  test("knows where each key was set, and keeps the order of first sight", () => {
    expect(mergeConfig(filesOf("a: x\nb: x", "\nb: z", "a+: z"))).toEqual([
      {
        key: "a",
        values: ["x", "z"],
        origins: [
          { path: "0.yaml", line: 1 },
          { path: "2.yaml", line: 1 },
        ],
      },
      { key: "b", values: ["z"], origins: [{ path: "1.yaml", line: 2 }] },
    ]);
  });

  test("gives the last list that replaces, and all that is appended after it", () => {
    const file = fc.record({ key: fc.constantFrom("a", "a+"), items: fc.array(fc.stringMatching(/^v[a-z]{1,4}$/)) });
    fc.assert(
      fc.property(fc.array(file, { minLength: 1 }), (files) => {
        const from = Math.max(
          0,
          files.findLastIndex(({ key }) => key === "a"),
        );
        const texts = files.map(({ key, items }) => stringify({ [key]: items }));
        expect(merged(...texts).a).toEqual(files.slice(from).flatMap(({ items }) => items));
      }),
      { seed: 15 },
    );
  });
});

describe("lint", () => {
  const K3S = "/etc/rancher/k3s/config.yaml";
  const RKE2 = "/etc/rancher/rke2/config.yaml";
  const DROP_IN = `${K3S}.d/50-mine.yaml`;
  const lint = (fileName, text, more = {}) =>
    lintUnlessForeign(text, {
      fileName,
      earlier: fileName === DROP_IN ? filesOf("disable: [traefik]\nkubelet-arg: [v=2]\ncluster-cidr: a") : [],
      ...more,
    });

  test.each([
    [K3S, "tls-sans: [a]", "warning field-unknown:1", "Did you mean tls-san?"],
    [K3S, "node_label: [a=b]", "warning field-unknown:1", "node-label"],
    [K3S, "--disable: traefik", "warning field-unknown:1", "Did you mean disable?"],
    [K3S, "disable-traefik: true", "warning field-unknown:1", "under disable"],
    [K3S, "cni: cilium", "warning field-unknown:1", "RKE2 alone"],
    [K3S, "disable:\n  - servicelb\n  - treafik", "warning disable-unmatched:3", "Did you mean traefik?"],
    [K3S, "disable: [network-policy]", "warning disable-unmatched:1", "disable-network-policy: true"],
    [K3S, "disable: traefik servicelb", "warning disable-unmatched:1", "of its own"],
    [K3S, "disable: [flannel]", "warning disable-unmatched:1", "flannel-backend: none"],
    [RKE2, "disable: [ingress-nginx]", "warning disable-unmatched:1", "rke2-ingress-nginx"],
    [RKE2, "disable: [rke2-kube-proxy]\ndisable-kube-proxy: true", "info disable-unmatched:1", ""],
    ["config.yaml", "cni: cilium\ndisable: [metrics-server]", "warning disable-unmatched:2", "rke2-metrics-server"],
    [K3S, "disable: [traefik]\ndisable: [servicelb]", "warning field-repeated:2", "disable+"],
    [K3S, "write-kubeconfig-mode: 0644", "warning field-invalid:1", "420"],
    [K3S, "kubelet-arg:\n  - max-pods: 250", "error field-invalid:1", "name=value"],
    [K3S, "cluster-init:", "error field-invalid:1", "true or false"],
    [K3S, "node-name: {{ name }}", "error placeholder-left:1", ""],
    [K3S, "debug: true\n\tnode-name: a", "error config-unparsable:2", ""],
    [DROP_IN, "disable: [servicelb]", "warning list-replaced:1", "drops traefik"],
    [DROP_IN, "disable+: [servicelb]", "", ""],
    [DROP_IN, "disable: [servicelb, traefik]", "", ""],
    [DROP_IN, "disable: []", "", ""],
    [DROP_IN, "kubelet-arg: [v=4]\ncluster-cidr: b", "", ""],
    [K3S, '\uFEFF---\r\ndisable: "traefik, servicelb"\r\nwrite-kubeconfig-mode: 644\r\n---\r\n', "", ""],
    ["config.yaml", "# nothing yet", "", ""],
  ])("%s with %j", (fileName, text, found, mention) => {
    const problems = lint(fileName, text);
    expect(problems.map(({ severity, code, line }) => `${severity} ${code}:${line}`).join()).toBe(found);
    expect(JSON.stringify(problems)).toContain(mention);
  });

  test("a name of the user's own manifests matches", () => {
    expect(lint(K3S, "disable: [mine]", { ownNames: ["mine"] })).toEqual([]);
  });

  test("in a repository, another program's config.yaml is passed over", () => {
    expect(lint("bot/config.yaml", "token: a\nserver: b\ndebug: true", { place: "repository" })).toBeUndefined();
    expect(lint("nodes/one.yaml", "token: a\ntls-san: [b]", { place: "repository" })).toEqual([]);
  });
});
