import { Failure, isFailure } from "@/lib/kube/failure";
import { namespacesIn } from "@/lib/kube/own-namespaces";
import { formatBytes } from "@/lib/kube/text";
import { headers } from "next/headers";
import { redirect } from "next/navigation";
import type { z } from "zod/mini";
import { assertAllowedHost, assertSameOriginJson, identify } from "./access";
import { failureResponse, jsonResponse } from "./respond";
import { admit, type Session, sessionFor } from "./sessions";
import { settings } from "./settings";

/** Every route and page goes through one of these. A test walks `app/` to see that it does. */

const MAX_BODY_BYTES = 10 * 2 ** 20;

export interface Call {
  request: Request;
  query: URLSearchParams;
  /** The route's own segments. */
  params: Record<string, string | undefined>;
  token: string;
  /** This caller's cache of the cluster that the URL names. */
  session(): Session;
  body<Schema extends z.ZodMiniType>(schema: Schema): Promise<z.infer<Schema>>;
}

type Handler<Input, Result> = (call: Input) => Promise<Result> | Result;
/** `view` is never set. It carries the type of the route's JSON to the pages. */
export type Route<View = unknown> = (
  request: Request,
  context: { params: Promise<Call["params"]> },
) => Promise<Response & { view?: View }>;

async function readBody<Schema extends z.ZodMiniType>(request: Request, schema: Schema): Promise<z.infer<Schema>> {
  const tooLarge = new Failure("invalid", `The request is over the limit of ${formatBytes(MAX_BODY_BYTES)}.`);
  if (Number(request.headers.get("content-length")) > MAX_BODY_BYTES) throw tooLarge;
  // The framework has already cut off a longer body that gave no length.
  const text = await request.text();
  if (text.length > MAX_BODY_BYTES) throw tooLarge;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new Failure("invalid", "The request is not valid JSON.");
  }
  const { data, error } = schema.safeParse(value);
  if (error)
    throw new Failure("invalid", `The request has a missing or wrong value at "${error.issues[0]?.path.join(".")}".`);
  return data;
}

/** A kubeconfig that cannot be read is no fault of the request. */
function openSession(token: string, context: string | undefined): Session {
  try {
    return sessionFor(token, context);
  } catch (error) {
    throw isFailure(error) ? new Failure("unavailable", error.message, error.advice) : error;
  }
}

function wrap<View extends object>(
  tokenOf: (request: Request) => Promise<string>,
  handler: Handler<Call, View>,
): Route<View> {
  return async (request, context) => {
    let isAdmitted = false;
    try {
      const token = await tokenOf(request);
      if (request.method !== "GET" && request.method !== "HEAD") assertSameOriginJson(request.headers);
      isAdmitted = true;
      const query = new URL(request.url).searchParams;
      const session = (): Session => {
        const opened = openSession(token, query.get("context") ?? undefined);
        opened.inspector.source.lookIn?.(namespacesIn(request.headers.get("cookie")));
        return opened;
      };
      const result = await handler({
        request,
        query,
        params: (await context.params) ?? {},
        token,
        session,
        body: (schema) => readBody(request, schema),
      });
      return result instanceof Response ? result : jsonResponse(result);
    } catch (error) {
      if (!isFailure(error)) console.error(error);
      // The kubeconfig's credentials are not the caller's, so their failure is no 401 of ours.
      const isUpstream = isAdmitted && isFailure(error, "unauthorized") && settings().source.type !== "in-cluster";
      return failureResponse(error, isUpstream ? 503 : undefined);
    }
  };
}

export function guarded<View extends object>(handler: Handler<Call, View>): Route<View> {
  return wrap((request) => admit(identify(settings(), request.headers)), handler);
}

/** For signing in, which has no identity yet. It still needs our host, our origin and JSON. */
export function guardedSignIn(handler: Handler<Pick<Call, "request" | "body">, Response>): Route {
  return wrap(async (request) => (assertAllowedHost(settings(), request.headers), ""), handler);
}

/** Pages hold no cluster data themselves, but show nothing to a stranger either. */
export async function guardPage(): Promise<void> {
  try {
    await admit(identify(settings(), await headers()));
  } catch (error) {
    // With the API server down, the page's own requests say so.
    if (isFailure(error, "unreachable", "unavailable")) return;
    const page = (await headers()).get("x-page") ?? "/";
    if (isFailure(error)) redirect(page === "/" ? "/sign-in" : `/sign-in?${new URLSearchParams({ next: page })}`);
    throw error;
  }
}
