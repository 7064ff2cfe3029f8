import { guardedSignIn } from "@/lib/server/guard";
import { signIn } from "@/lib/server/views/sign-in";

export const POST = guardedSignIn(signIn);
