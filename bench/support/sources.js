import { startService } from "./services.js";

/** An executor for each folder, behind a negotiator. */
export async function startSources(folders) {
  const executors = await Promise.all(
    folders.map((folder, i) => startService("executor", ["--data", folder, "--source-id", `s${i}`])),
  );
  const negotiator = await startService(
    "negotiator",
    executors.flatMap(({ url }) => ["--executor", url]),
  );
  return { ...negotiator, stop: () => Promise.all([negotiator, ...executors].map((service) => service.stop())) };
}
