import { type Distribution, serviceOf } from "@/lib/kube/nodes";
import { sh } from "@/lib/kube/text";

/** A page of the dashboard that helps with a step. */
export type Tool =
  "editor" | "paste" | "registries" | "hosts" | "nodes" | "job-images" | "values" | "history" | "adopt" | "fork";

/** Something for the user to do. */
export interface Step {
  text: string;
  /** To run in a shell as it is: cluster text in it is already quoted. */
  command?: string;
  /** To put in a file. */
  snippet?: string;
  tool?: Tool;
}

export function configDirOf(distribution: Distribution): string {
  return `/etc/rancher/${distribution}`;
}

/** Without a role, the steps for servers and then for agents. */
export function restartSteps(distribution: Distribution, role?: "server" | "agent"): Step[] {
  return (role ? [role] : (["server", "agent"] as const)).map((one) => ({
    text: `Restart one ${one} at a time, and wait until it is Ready.`,
    command: sh`sudo systemctl restart ${serviceOf(distribution, one)}`,
  }));
}
