import { startedWith, testRule } from "@/fixtures";
import { logLine, servers } from "@/fixtures/servers";
import { restartPending } from "./restart-pending";

const scene = (args, config) => [
  startedWith("server-1", `server ${args}`.trim()),
  servers({ etc: { "config.yaml": config } }),
];
const registries = (minutes) =>
  servers({
    etc: { "registries.yaml": { text: "mirrors: {}\n", minutes } },
    log: [logLine("Starting k3s v1.34.3+k3s1", 30)],
  });

testRule(restartPending, {
  subject: "Server/server-1",
  fires: {
    "a new key": [scene("", "disable: [traefik]\n"), "since disable changed", { mentions: "uninstalls" }],
    "a changed value": [
      scene("--cluster-dns 10.43.0.10", "cluster-dns: 10.43.0.11\n"),
      "cluster-dns",
      { mentions: "On disk, cluster-dns is 10.43.0.11. Running, it is 10.43.0.10." },
    ],
    "a removed key": [scene("--disable traefik --debug true", "debug: true\n"), "since disable changed"],
    "a shorter list": [scene("--tls-san a --tls-san b --debug true", "tls-san: [a]\ndebug: true\n"), "tls-san"],
    "a newer registries.yaml": [registries(5), "registries.yaml", { mentions: "systemctl restart k3s" }],
  },
  silent: {
    "the same, with more on the command line": [
      scene("--disable traefik --debug true --disable servicelb --cluster-init", "disable: traefik\ndebug: yes\n"),
      "healthy",
    ],
    "a flag that the command line overrides": [scene("--node-ip a --node-ip b", "node-ip: a\n"), "healthy"],
    "keys in another order": [scene("--debug true --node-ip a", "node-ip: a\ndebug: true\n"), "healthy"],
    "a token, which cannot be compared": [scene("--token ********", "token: new-secret\n"), "healthy"],
    "arguments that start with dashes": [
      scene("--kubelet-arg --v=2 --debug true", "kubelet-arg: [--v=2]\ndebug: true\n"),
      "healthy",
    ],
    "another configuration file": [scene("--config /opt/k3s.yaml", "debug: true\n"), "healthy"],
    "an older registries.yaml": [registries(31), "healthy"],
    "a file that would stop the restart": [scene("", "debug: [\n"), "config-unparsable"],
  },
});
