import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer, type AddressInfo, type Server, type Socket } from "node:net";

export const LOOPBACK = "127.0.0.1";

export interface Listener {
  port: number;
  close(): Promise<void>;
}

/** Listens on loopback. Closing also drops open connections, which would otherwise keep the server alive. */
export async function listen(server: Server, port = 0): Promise<Listener> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket));
  });
  await once(server.listen(port, LOOPBACK), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        for (const socket of sockets) socket.destroy();
      }),
  };
}

/**
 * Holds a free port until the caller hands it to a child. It lies below the range that the kernel gives to
 * outgoing connections, so none of those can take it before the child binds it, or during a restart.
 */
export async function reservePort(): Promise<Listener> {
  for (;;) {
    try {
      return await listen(createServer(), randomInt(12_000, 32_000));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
    }
  }
}
