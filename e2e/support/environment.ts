import { delimiter } from "node:path";
import { fileURLToPath } from "node:url";

const NO_HELM_FOLDER = fileURLToPath(new URL("no-helm", import.meta.url));

/** For a context in this process that is to rehearse nothing. */
export const NO_HELM = { helm: `${NO_HELM_FOLDER}/helm` };

/** Refloat sees no cluster and no Helm, unless the test names one. */
export function environmentWith(env: Record<string, string | undefined> = {}): NodeJS.ProcessEnv {
  return {
    ...process.env,
    KUBECONFIG: "/dev/null",
    SSH_CONNECTION: undefined,
    PATH: NO_HELM_FOLDER + delimiter + process.env.PATH,
    ...env,
  };
}
