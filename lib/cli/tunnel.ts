import { sh } from "@/lib/kube/text";
import { hostname } from "node:os";

/**
 * The command that brings a dashboard on loopback to the user's own machine. Undefined where the browser is likely
 * to be on this one. `sudo` drops what sshd sets, so on a server the host's name has to do.
 */
export function tunnelCommandOf(
  { host, port, isOnServer }: { host: string; port: number; isOnServer: boolean },
  env: Record<string, string | undefined> = process.env,
): string | undefined {
  const [, , address, sshPort = "22"] = env.SSH_CONNECTION?.split(" ") ?? [];
  if (!address && !isOnServer) return undefined;
  const user = env.SUDO_USER ?? env.USER;
  const destination = `${user ? `${user}@` : ""}${address ?? hostname()}`;
  // The same address at both ends, so that the printed one works as it is.
  const forward = host === "127.0.0.1" ? `${port}:${host}:${port}` : `${host}:${port}:${host}:${port}`;
  return sh`ssh -N -L ${forward}` + (sshPort === "22" ? "" : sh` -p ${sshPort}`) + sh` ${destination}`;
}
