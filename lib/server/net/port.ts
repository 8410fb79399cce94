import { once } from "node:events";
import type { AddressInfo, Server, Socket } from "node:net";
import { FerryError, quoted } from "../../base/error.js";
import { noteConnection } from "../../base/event-loop.js";

/** A port that is being listened on. */
export interface Port {
  readonly number: number;
  /** Takes no more connections, and resolves when those that are open have ended. */
  stop(): Promise<void>;
  dropConnections(): void;
}

export interface PortOptions {
  readonly host: string;
  readonly port: number;
  /** Which of the server's ports this is, for errors. */
  readonly setting: "port" | "flight-port" | "pg-port" | "admin-port";
}

export async function listenOn(server: Server, options: PortOptions): Promise<Port> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => {
    noteConnection();
    sockets.add(socket);
    socket.once("close", () => sockets.delete(socket));
  });
  try {
    await once(server.listen({ host: options.host, port: options.port }), "listening");
  } catch (error) {
    throw cannotListen(error, options);
  }
  // One connection that cannot be accepted, as when file handles run out, must not end the process.
  server.on("error", () => {});
  let stopped: Promise<void> | undefined;
  return {
    number: (server.address() as AddressInfo).port,
    stop() {
      stopped ??= new Promise((resolve) => server.close(() => resolve()));
      return stopped;
    },
    dropConnections() {
      for (const socket of sockets) socket.destroy();
    },
  };
}

function cannotListen(cause: unknown, { host, port, setting }: PortOptions): FerryError {
  const another = `choose another with --${setting}, where 0 takes any free one`;
  const refuse = (problem: string, remedy: string): FerryError =>
    new FerryError({ code: "failed_precondition", problem, remedy, cause });
  const { code, message } = cause as NodeJS.ErrnoException;
  switch (code) {
    case "EADDRINUSE":
      return refuse(`port ${port} on ${host} is in use`, `stop the program that holds it, or ${another}`);
    case "EACCES":
      return refuse(`this user may not listen on port ${port}`, another);
    case "ERR_SOCKET_BAD_PORT":
      return refuse(`${port} is not a port from 0 to 65535`, another);
    default:
      return refuse(`cannot listen on ${quoted(host)}: ${message}`, "give an address of this machine as the host");
  }
}
