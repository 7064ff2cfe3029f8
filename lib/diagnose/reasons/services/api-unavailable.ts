import { apiServiceNamed, explainApiService } from "@/lib/diagnose/api-services";
import type { Reason } from "@/lib/diagnose/reasons/reason";

export const apiUnavailable: Reason = {
  name: "api-unavailable",
  group: "services",
  title: "An API that it registers is not served",
  meaning:
    "An APIService has the API server pass requests on to a Service, and these get no answer. Meanwhile whatever lists every API is slowed or fails, and no namespace can finish being deleted.",
  remedy: "Fix the pods behind the Service, or the way from the servers to them.",
  owner({ subject, object }) {
    const api = object.kind === "APIService" ? apiServiceNamed(subject, object.metadata.name) : undefined;
    if (!api) return undefined;
    const { because, ...advice } = explainApiService(subject, api);
    return { summary: because, ...advice };
  },
};
