import type { ServerAddress } from "@/lib/cluster/server-files/address";

/** How the server was started. The command line and Next's bundles share a process, but no modules. */
export interface Settings {
  source:
    | { type: "kubeconfig"; kubeconfigs: string[]; context?: string }
    | { type: "snapshot" | "demo"; path: string }
    | { type: "in-cluster"; server: string; caFile: string };
  namespace?: string;
  /** They belong to the context that Refloat was started on. */
  servers?: ServerAddress[];
  readOnly: boolean;
  /** The Helm that rehearses. Default: the one on PATH. */
  helm?: string;
  /** Leave to download a chart from its repository. */
  fetchCharts?: boolean;
  /** The launch token. In a cluster, each user's Kubernetes token takes its place. */
  token: string;
  port: number;
  /** Besides the loopback names. */
  allowedHosts: string[];
}

const shared = globalThis as { __refloatSettings?: Settings };

export function publishSettings(settings: Settings): void {
  shared.__refloatSettings = settings;
}

export function settings(): Settings {
  if (!shared.__refloatSettings) throw new Error("Start the dashboard with `refloat serve`.");
  return shared.__refloatSettings;
}
