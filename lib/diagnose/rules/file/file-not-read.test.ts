import { node, testRule } from "@/fixtures";
import { appliedAddon, CONFIG_MAP, servers } from "@/fixtures/servers";
import { fileNotRead } from "./file-not-read";

const scene = (more) => [appliedAddon("app"), servers({ manifests: { "app.yaml": CONFIG_MAP, ...more } })];
const subject = "Addon/app";
const edited = (minutes) => scene({ "app.yaml": { text: `${CONFIG_MAP}  more: x\n`, link: "real/app.yaml", minutes } });

testRule(fileNotRead, {
  subject: "Server/server-1",
  fires: {
    "a .skip in another folder": [scene({ "old/app.yaml.skip": {} }), "because of app.yaml.skip", { subject }],
    "a skipped file that never had an Addon": [scene({ "new.yaml": CONFIG_MAP, "new.yaml.skip": {} }), "new.yaml on"],
    "a .skip without the ending": [scene({ "app.skip": {} }), "skips nothing", { mentions: "app.yaml.skip" }],
    "an ending that Notepad added": [scene({ "new.yaml.txt": {} }), "because of its ending", { mentions: "new.yaml" }],
    "a misspelt ending": [scene({ "new.ymal": {} }), "new.ymal"],
    "two files of one Addon": [scene({ "app.v2.yaml": CONFIG_MAP }), "share one Addon", { subject }],
    "an edit behind a link": [edited(30), "has not applied it", { subject, mentions: "touch -h" }],
  },
  silent: {
    "what is put aside, or is no manifest": [
      scene({
        "app.yaml.txt": {},
        "old.yaml.bak": {},
        "README.md": {},
        ".git/config": {},
        "a.tgz": {},
        "fork.yaml.waiting": {},
        "x.yaml~": {},
      }),
      "healthy",
    ],
    "a .skip for a file that is not there": [scene({ "traefik.yaml.skip": {} }), "healthy"],
    "a fresh edit": [edited(0.1), "healthy", { subject }],
    "a file that is newer than the snapshot": [edited(-60), "healthy", { subject }],
    "a copy that another server may have overruled": [[node("server-2"), edited(30)], "healthy", { subject }],
  },
});
