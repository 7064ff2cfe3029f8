import { pathOf, refOf } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";
import { statusEvidence } from "./evidence";
import type { Detection } from "./finding";
import { configFileOf, rangeOf } from "./network";
import type { Subject } from "./subjects/subject";

/** Why the API server will not give a Service the address or node port that it asks for. The summary follows a colon. */
export function explainAllocation(subject: Subject, error: string): Detection | undefined {
  const [, port, address = port] =
    /Invalid value: (\d+): provided port is already allocated|([\da-f.:]+)"?: provided IP is already allocated/.exec(
      error,
    ) ?? [];
  if (address) {
    const holder = subject.world.view
      .list("Service")
      .find(({ spec }) =>
        port ? spec?.ports?.some(({ nodePort }) => nodePort === Number(port)) : spec?.clusterIP === address,
      );
    const what = port ? `the node port ${port}` : `the address ${address}`;
    if (!holder) return { summary: `another Service has ${what}`, evidence: [] };
    const { name, namespace } = refOf(holder);
    const step = port
      ? { text: `Ask for another node port, or free this one in ${name}.` }
      : {
          text: `If ${name} is an older copy of this Service, delete it. If it got the address by chance, delete it and make it again once this one exists. Either way it is out of service meanwhile.`,
          command: sh`kubectl delete service ${name} --namespace ${namespace}`,
        };
    return {
      summary: `the Service ${pathOf({ name, namespace })} has ${what}`,
      evidence: [statusEvidence(holder, `It holds ${what}.`)],
      steps: [step],
    };
  }
  const outside =
    /failed to allocate IP ([\da-f.:]+): .*(?:not in the valid range|does not match the current range)/.exec(
      error,
    )?.[1];
  if (!outside) return undefined;
  const text = `Ask for an address inside it. That of cluster DNS is cluster-dns in ${configFileOf(subject.distribution())}, on every server.`;
  return {
    summary: `${outside} is outside the service network ${rangeOf(subject, "service-cidr")}`,
    evidence: [],
    steps: [{ text }],
  };
}
