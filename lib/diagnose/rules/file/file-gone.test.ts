import { addon, event, node, testRule } from "@/fixtures";
import { appliedAddon, CONFIG_MAP, MANIFESTS, servers } from "@/fixtures/servers";
import { fileGone } from "./file-gone";

const broken = addon("app");

testRule(fileGone, {
  subject: "Addon/app",
  fires: {
    "a removed file": [[appliedAddon("app"), servers({})], "app.yaml is on no server"],
    "a broken file that was removed, and whose Warning lingers": [
      [broken, event(broken, "ParseManifestFailed", "yaml: line 1: bad"), servers({})],
      "on no server",
    ],
  },
  silent: {
    "no server's files": [appliedAddon("app"), "healthy"],
    "a server that was not given": [[node("server-2"), appliedAddon("app"), servers({})], "healthy"],
    "another cluster's server": [[appliedAddon("app"), servers({ name: "elsewhere" })], "healthy"],
    "a file that moved": [[appliedAddon("app"), servers({ manifests: { "mine/app.yml": CONFIG_MAP } })], "healthy"],
    "a file behind a linked folder": [
      [
        addon("app", [], { spec: { source: `${MANIFESTS}/git/app.yaml` } }),
        servers({ manifests: { git: { link: "/opt/git", isFolderLink: true } } }),
      ],
      "healthy",
    ],
    "a path outside the folder": [[addon("app", [], { spec: { source: "/etc/shadow" } }), servers({})], "healthy"],
  },
});
