import { join } from "node:path";
import { toBinary } from "@bufbuild/protobuf";
import { createRequest, ExecuteRequestSchema } from "../../dist/lib/client/index.js";
import { sqlToPlan } from "../../dist/lib/frontend/sql/index.js";
import { startPython } from "../peers/processes.js";
import { startService } from "./services.js";

export const AGAINST = "pyarrow's Flight server";

/** An executor and pyarrow's Flight server on the same files, and pyarrow's clients to call both. */
export async function startFlightPair(data) {
  const python = join(process.env.BENCH_PYTHON_HOME, "bin/python");
  const server = startPython(python, "flight_server.py", data);
  const executor = await startService("executor", ["--data", data]);
  const { port: peerPort } = await server.ask({});
  const running = [server, executor];
  return {
    executor,
    /** A process that takes the jobs of flight_client.py. */
    newClient() {
      running.push(startPython(python, "flight_client.py"));
      return running.at(-1);
    },
    /** The jobs that send a query to the peer, to Ferry's DoExchange and to its Flight SQL. */
    async jobsFor(sql, tables = executor.tables) {
      const request = toBinary(ExecuteRequestSchema, createRequest(await sqlToPlan(sql, { tables })));
      return {
        peer: { port: peerPort, sql },
        ferry: { port: executor.flightPort, request: Buffer.from(request).toString("base64") },
        flightSql: { port: executor.flightPort, statement: sql },
      };
    },
    stop: () => Promise.all(running.map((one) => one.stop())),
  };
}
