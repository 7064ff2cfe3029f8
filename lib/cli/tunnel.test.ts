import { hostname } from "node:os";
import { expect, it } from "vitest";
import { tunnelCommandOf } from "./tunnel";

const ssh = { SSH_CONNECTION: "192.0.2.9 51234 192.0.2.1 22", USER: "ops" };

it.each([
  ["at a desk", {}, { USER: "ops" }, undefined],
  ["over ssh", {}, ssh, "ssh -N -L 7447:127.0.0.1:7447 ops@192.0.2.1"],
  [
    "on another port",
    {},
    { SSH_CONNECTION: "2001:db8::9 51234 2001:db8::1 2222" },
    "ssh -N -L 7447:127.0.0.1:7447 -p 2222 2001:db8::1",
  ],
  [
    "under sudo on a server",
    { isOnServer: true },
    { USER: "root", SUDO_USER: "ops" },
    `ssh -N -L 7447:127.0.0.1:7447 ops@${hostname()}`,
  ],
  ["on IPv6 loopback", { host: "[::1]" }, ssh, "ssh -N -L '[::1]:7447:[::1]:7447' ops@192.0.2.1"],
])("the tunnel %s", (_, listening, env, command) => {
  expect(tunnelCommandOf({ host: "127.0.0.1", port: 7447, isOnServer: false, ...listening }, env)).toBe(command);
});
