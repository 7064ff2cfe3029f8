import { isFailure } from "@/lib/kube/failure";
import type { Call } from "@/lib/server/guard";
import { failureResponse, jsonResponse, streamResponse } from "@/lib/server/respond";

export async function overview({ session, query }: Call): Promise<Response> {
  try {
    const { overview, inspector } = session();
    // The risks are known in full once every release has been read.
    if (query.has("reinstallRisk")) await inspector.settled();
    return jsonResponse(await overview.overviewJson());
  } catch (error) {
    // Whatever the cause, it is the cluster that cannot be shown, and the request that was fine.
    if (isFailure(error)) return failureResponse(error, 503);
    throw error;
  }
}

export function events({ request, session }: Call): Response {
  const { overview } = session();
  return streamResponse(request, "text/event-stream", (signal) => overview.events(signal));
}
