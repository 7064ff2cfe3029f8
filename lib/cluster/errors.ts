import { Failure, type FailureCode, isFailure, messageOf } from "@/lib/kube/failure";
import { getIn } from "@/lib/kube/json";
import { truncate } from "@/lib/kube/text";
import type { Endpoint } from "./connection";

const COPY_AGAIN =
  "Copy /etc/rancher/k3s/k3s.yaml or /etc/rancher/rke2/rke2.yaml from a server again. Refloat picks up the new file by itself.";

const CODES_BY_STATUS: Record<number, FailureCode> = {
  400: "invalid",
  403: "forbidden",
  404: "not-found",
  409: "conflict",
  413: "invalid",
  422: "invalid",
};

function statusMessageOf(body: string): string {
  try {
    const message = getIn(JSON.parse(body), ["message"]);
    if (typeof message === "string") return message;
  } catch {
    // A proxy or the kubelet answered in plain text.
  }
  return truncate(body.trim(), 300);
}

export function failureOfStatus(status: number, body: string, endpoint: Endpoint): Failure {
  if (status !== 401) {
    const message = statusMessageOf(body) || `The API server answered ${status}.`;
    return Object.assign(new Failure(CODES_BY_STATUS[status] ?? "unavailable", message), { isQuoted: true });
  }
  if (endpoint.certificateExpiredOn) {
    return new Failure(
      "unauthorized",
      `The kubeconfig's client certificate expired on ${endpoint.certificateExpiredOn}.`,
      {
        cure: `k3s and RKE2 renew it when the server restarts. ${COPY_AGAIN}`,
      },
    );
  }
  return new Failure(
    "unauthorized",
    `The API server at ${endpoint.server.host} rejected the credentials: they are expired or wrong.`,
    {
      cure: `Get a new token, or a new kubeconfig. ${COPY_AGAIN}`,
    },
  );
}

export function failureOfNetwork(error: unknown, { server }: Endpoint): Failure {
  if (isFailure(error)) return error;
  const code = (error as NodeJS.ErrnoException).code ?? "";
  if (/CERT|SIGNATURE/.test(code)) {
    return new Failure(
      "unreachable",
      `The certificate of the API server at ${server.host} is refused: ${messageOf(error)}.`,
      {
        cure: code.includes("ALTNAME")
          ? "Use an address that the certificate names, or add this one to tls-san on the servers."
          : `The cluster may have been rebuilt, or a clock may be wrong. ${COPY_AGAIN}`,
      },
    );
  }
  const reasons: Record<string, string> = {
    ECONNREFUSED: "nothing listens there",
    ENOTFOUND: "its name does not resolve",
    EAI_AGAIN: "its name does not resolve",
    ECONNRESET: "the connection was cut",
    ETIMEDOUT: "it did not answer in time",
  };
  return new Failure(
    "unreachable",
    `The API server at ${server.host} cannot be reached: ${reasons[code] ?? messageOf(error)}.`,
    {
      cure: "Check that k3s or RKE2 is running. A kubeconfig copied from a server says 127.0.0.1: put the server's address there.",
      command: "systemctl status k3s rke2-server",
    },
  );
}
