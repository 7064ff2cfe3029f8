import { Failure } from "@/lib/kube/failure";
import { sessionCookie } from "@/lib/server/access";
import type { Call } from "@/lib/server/guard";
import { jsonResponse } from "@/lib/server/respond";
import { admit } from "@/lib/server/sessions";
import { settings } from "@/lib/server/settings";
import * as z from "zod/mini";

/** Browsers drop a cookie over 4 KiB in silence. */
const MAX_TOKEN_LENGTH = 3800;

/** Puts a Kubernetes token in a cookie, so that the server need keep nothing. An empty token signs out. */
export async function signIn({ request, body }: Pick<Call, "request" | "body">): Promise<Response> {
  if (settings().source.type !== "in-cluster")
    throw new Failure("not-found", "Signing in is only for a dashboard that runs in a cluster.");
  const token = (await body(z.object({ token: z.string() }))).token.replace(/^\s*Bearer\s+|\s/g, "");
  if (token.length > MAX_TOKEN_LENGTH)
    throw new Failure("invalid", "This token is too long for a cookie.", {
      cure: "Have a proxy pass it in the Authorization header.",
    });
  if (/[^\x21-\x7e]/.test(token)) throw new Failure("invalid", "That is not a token.");
  if (token) await admit(token);
  const response = jsonResponse({});
  response.headers.set("Set-Cookie", sessionCookie(settings(), request.headers, token));
  return response;
}
