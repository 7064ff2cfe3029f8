import { addon, chart, installed, ofAddon, startedWith, testRule } from "@/fixtures";
import { disableMismatch } from "./disable-mismatch";

const traefik = addon("traefik", ["HelmChart"]);
const first = startedWith("server-1", "server --disable servicelb,traefik");
const inFolder = addon("traefik", ["Service"], { spec: { source: "/data/server/manifests/edge/traefik.yaml" } });

testRule(disableMismatch, {
  subject: "Addon/traefik",
  fires: {
    "one server of two": [[traefik, first, startedWith("server-2", "server")], "on server-1 but not on server-2"],
    "a chart that outlived its file": [[traefik, first, installed(chart({}, ofAddon("traefik")))], "still installed"],
    "a folder": [
      [inFolder, startedWith("server-1", "server --disable edge"), startedWith("server-2", "server")],
      "edge is disabled",
    ],
  },
  silent: {
    "an agent": [[traefik, first, startedWith("agent-1", "agent")], "healthy"],
    "an etcd-only server": [[traefik, first, startedWith("etcd-1", "server --disable-apiserver")], "healthy"],
    "another addon": [
      [traefik, startedWith("server-1", "server --disable traefik-x"), startedWith("server-2", "server")],
      "healthy",
    ],
  },
});
