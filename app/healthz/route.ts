/** Says only that the process answers, so it needs no token. */
export function GET(): Response {
  return new Response("ok\n");
}
