import { testRule } from "@/fixtures";
import { servers } from "@/fixtures/servers";
import { configUnparsable } from "./config-unparsable";

testRule(configUnparsable, {
  subject: "Server/server-1",
  fires: {
    "a tab in config.yaml": [
      servers({ etc: { "config.yaml": "disable:\n\t- traefik\n" } }),
      "config.yaml on server-1 does not parse at line 2",
    ],
    "a drop-in that is only text": [
      servers({ etc: { "config.yaml.d/a.yaml": "--disable traefik\n" } }),
      "a.yaml on server-1 does not parse at line 1",
      { mentions: "key: value" },
    ],
    "a drop-in that links to nothing": [
      servers({ etc: { "config.yaml.d/a.yaml": { link: "/opt/a.yaml", isDangling: true } } }),
      "cannot be read",
    ],
    "registries.yaml": [servers({ etc: { "registries.yaml": 'mirrors:\n  *:\n    endpoint: ["x"]\n' } }), "at line 2"],
    "one endpoint in place of a list": [
      servers({ etc: { "registries.yaml": "mirrors:\n  docker.io:\n    endpoint: https://mirror.example\n" } }),
      "registries.yaml on server-1 does not parse at line 3",
    ],
  },
  silent: {
    "an empty file": [servers({ etc: { "config.yaml": "# nothing\n" } }), "healthy"],
    "a fault in a document that is never read": [
      servers({ etc: { "config.yaml": "debug: true\n---\na: [\n" } }),
      "field-invalid",
    ],
    "an unknown key": [servers({ etc: { "config.yaml": "tls-sans: [a]\n" } }), "field-unknown"],
  },
});
