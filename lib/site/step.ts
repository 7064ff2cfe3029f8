import { type Distribution, serviceOf } from "@/lib/kube/nodes";
import { sh } from "@/lib/kube/text";

/** One thing for the operator to do by hand, since Refloat cannot reach a node's files. */
export interface Step {
  text: string;
  /** To run in a shell. */
  command?: string;
  /** To put in a file. */
  snippet?: string;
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
