import { WHAT_TO_COLLECT } from "@/lib/cluster/snapshot/dump";
import type { Tree } from "@/lib/cluster/snapshot/unpack";
import { unique } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import { listOf } from "@/lib/kube/text";

/** Says what something that Refloat cannot open seems to be, and what to send in its place. */

interface Guess {
  sign: RegExp;
  what: string;
  cure?: string;
}

const LINT_IT = "To check files with no cluster, run `refloat lint` on them.";

/** By any one path. */
const TREES: Guess[] = [
  {
    sign: /(^|\/)(collector-output\.log$|systeminfo\/etchosts$|(k3s|rke2|rke|kubeadm)\/(kubectl|podlogs|crictl)\/)/,
    what: "from Rancher's log collector, which saves charts, Jobs and pods only as tables",
  },
  { sign: /(^|\/)sos_commands\//, what: "an sos report, which describes a host and not its cluster" },
  { sign: /(^|\/)cluster-scoped-resources\//, what: "an OpenShift must-gather" },
  { sign: /^(\.\/)?(oci-layout|repositories)$/, what: "an archive of container images" },
  { sign: /^([^/]+\/)?Chart\.yaml$/, what: "a Helm chart" },
  {
    sign: /(^|\/)var\/lib\/rancher\//,
    what: "a copy of a server's files",
    cure: "Name its folder with --server-files.",
  },
];

/** By its first bytes. */
const FILES: Guess[] = [
  { sign: /^\xFD7zXZ/, what: "packed with xz", cure: "Unpack it, and open what it holds." },
  { sign: /^\x28\xB5\x2F\xFD/, what: "packed with zstd", cure: "Unpack it, and open what it holds." },
  { sign: /^BZh\d/, what: "packed with bzip2", cure: "Unpack it, and open what it holds." },
  { sign: /^(7z\xBC\xAF|Rar!)/, what: "packed with 7-Zip or RAR", cure: "Unpack it, and open what it holds." },
  { sign: /^(SQLite format 3|[^]{16}\xED\xDA\x0C\xED)/, what: "a copy of the cluster's datastore" },
];

/** By its first lines. */
const TEXTS: Guess[] = [
  { sign: /^\s*(NAMESPACE|NAME|LAST SEEN) {2,}[A-Z]/, what: "a table from kubectl get" },
  { sign: /^\s*Name: {2,}\S+\r?\n[A-Z][\w ]+: /, what: "from kubectl describe" },
  { sign: /^(-- (Logs|Journal) begin|[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d|time="|[IWE]\d{4} \d\d:)/, what: "a log" },
  { sign: /^(if \[\[ \$\{KUBERNETES_SERVICE_HOST|\++ helm)/m, what: "the log of an install pod" },
];

function refusalOf(name: string, { what, cure = WHAT_TO_COLLECT }: Omit<Guess, "sign">): Failure {
  return new Failure("invalid", `${name} holds no Kubernetes objects that Refloat can read: it seems to be ${what}.`, {
    cure,
  });
}

export function assertMayBeDump(name: string, start: Buffer, text: string): void {
  const guess =
    FILES.find(({ sign }) => sign.test(start.toString("latin1"))) ??
    TEXTS.find(({ sign }) => sign.test(text)) ??
    (text.slice(2).includes("\0") && !/^[^\0]\0[^\0]\0/.test(text) ? { what: "a binary file" } : undefined);
  if (guess) throw refusalOf(name, guess);
}

export function refusalOfTree(name: string, tree: Tree): Failure {
  const paths = [...tree.keys()];
  const guess = TREES.find(({ sign }) => paths.some((path) => sign.test(path)));
  if (guess) return refusalOf(name, guess);
  const top = unique(paths.map((path) => path.replace(/\/.*/s, "/"))).sort();
  const holds = paths.length === 0 ? "It is empty" : `It holds ${listOf(top, 5)}`;
  const areManifests = paths.length > 0 && paths.every((path) => /\.ya?ml$/.test(path));
  return new Failure("invalid", `${name} has no objects.json, and is no bundle that Refloat knows. ${holds}.`, {
    cure: areManifests ? `${LINT_IT} ${WHAT_TO_COLLECT}` : WHAT_TO_COLLECT,
  });
}
