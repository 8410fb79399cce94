// What `ferry executor` and `ferry negotiator` share.
import { once } from "node:events";
import type { Command } from "commander";
import {
  type Config,
  hasFlag,
  type LIMIT_SETTINGS,
  type SERVER_SETTINGS,
  type Setting,
  type Settings,
} from "../lib/server/config/settings.js";
import type { Logger } from "../lib/server/log.js";
import type { ServerOptions } from "../lib/server/server.js";
import { MAX_MESSAGE_BYTES } from "../lib/transport/sizes.js";
import { asUsage, UsageError } from "./failure.js";
import { catchInterrupts } from "./interrupt.js";
import { addSettings, type SettingFlags } from "./options.js";
import type { OpenService } from "./target.js";
import { note } from "./terminal.js";

type SharedSettings = typeof SERVER_SETTINGS & typeof LIMIT_SETTINGS;
type SharedConfig = Config<SharedSettings>;

export interface Opened extends Pick<ServerOptions, "routes"> {
  /** The default for --max-queries, if the service knows how many it can run. */
  readonly maxQueries?: number | undefined;
  readonly service: OpenService;
  /** The server is unready until this resolves. */
  readonly ready?: Promise<void>;
}

export interface ServiceCommand<S extends Settings> {
  readonly name: string;
  readonly description: string;
  readonly settings: S;
  /** All of its settings, where they depend on the arguments. Called before those are parsed. */
  settingsFor?(args: readonly string[]): Promise<S>;
  open(config: Config<S>, logger: Logger): Promise<Opened>;
}

export function addService<S extends Settings & Record<keyof SharedSettings, unknown>>(
  program: Command,
  service: ServiceCommand<S>,
): Command {
  let { settings } = service;
  const command = program
    .command(service.name)
    .description(service.description)
    .action((flags: SettingFlags) => serve({ ...service, settings }, flags));
  program.hook("preSubcommand", async (_, chosen) => {
    if (chosen !== command || !service.settingsFor) return;
    settings = await service.settingsFor(program.args);
    const added = Object.entries<Setting>(settings).filter(([name]) => !hasFlag(service.settings[name]));
    addSettings(command, Object.fromEntries(added), "The connector's own:");
  });
  return addSettings(command, service.settings)
    .option("--config <FILE>", "a YAML or JSON file of settings")
    .addHelpText(
      "after",
      "\nEach flag is also a variable (FERRY_LOG_LEVEL) and a config key (log-level).\nA flag beats a variable, which beats the file.",
    );
}

async function serve<S extends Settings>(
  { name, settings, open }: ServiceCommand<S>,
  flags: SettingFlags,
): Promise<void> {
  const stop = catchInterrupts();
  const stopped = once(stop, "abort");
  const { loadConfig, misspeltVariables } = await import("../lib/server/config/load.js");
  const config = await asUsage(() => loadConfig(settings, { flags, env: process.env }));
  const shared = config as unknown as SharedConfig;
  const options = serverOptions(shared);

  const { createLogger } = await import("../lib/server/log.js");
  const { startServer } = await import("../lib/server/server.js");
  const { startTelemetry } = await import("../lib/telemetry/sdk.js");

  (await import("./heap.js")).paceCollections();
  (await import("../lib/arrow/spare-memory.js")).reuseSentMemory();

  const logger = createLogger(shared.logLevel);
  for (const warning of misspeltVariables(settings, process.env)) logger.warn(warning);
  const serviceName = `ferry-${name}`;
  const { service, routes, maxQueries, ready = Promise.resolve() } = await open(config, logger);
  const telemetry = await startTelemetry({ serviceName, sourceId: service.ownSource?.id });
  try {
    let isReady = false;
    const becameReady = ready.then(() => {
      isReady = true;
    });
    const own = { service, routes, logger, serviceName, maxQueries: shared.maxQueries ?? maxQueries };
    const server = await asUsage(() => startServer({ ...options, ...own, ready: () => isReady }));
    await Promise.race([becameReady, stopped]);
    const admin = server.adminPort === undefined ? "" : `, with probes and metrics on port ${server.adminPort}`;
    const postgres = server.pgPort === undefined ? "" : `, with PostgreSQL's protocol on port ${server.pgPort}`;
    if (!stop.aborted)
      note(`ferry ${name} listening on ${server.url} (Arrow Flight on port ${server.flightPort})${postgres}${admin}`);
    await stopped;
    logger.info({ delayMs: shared.shutdownDelay, drainMs: shared.drainTimeout }, "stopping");
    await server.close();
  } finally {
    await telemetry.shutdown();
    await service.close();
  }
}

function serverOptions(config: SharedConfig): Omit<ServerOptions, "service"> {
  const { host, port, flightPort, adminPort, auth, allowAnonymous, maxQueue, maxInputBytes, maxResultBytes } = config;
  return {
    ...{ host, port, flightPort, adminPort, auth, allowAnonymous, maxQueue, maxInputBytes, maxResultBytes },
    healthIntervalMs: config.healthInterval,
    history: config.history,
    keepLiterals: config.keepLiterals,
    disableConsole: config.disableConsole,
    pgPort: config.pgPort,
    pgMaxConnections: config.pgMaxConnections,
    pgIdleTimeoutMs: config.pgIdleTimeout,
    tls: tlsFiles(config),
    allowedHosts: config.allowedHost,
    // Connect's JSON carries a plan as base64 or as an escaped string, which can double it.
    maxMessageBytes: 2 * config.maxPlanBytes > MAX_MESSAGE_BYTES ? 2 * config.maxPlanBytes : undefined,
    queueTimeoutMs: config.queueTimeout,
    queryTimeoutMs: config.queryTimeout,
    idleTimeoutMs: config.idleTimeout,
    maxConnectionAgeMs: config.maxConnectionAge,
    shutdownDelayMs: config.shutdownDelay,
    drainMs: config.drainTimeout,
  };
}

function tlsFiles({
  tlsCert: certFile,
  tlsKey: keyFile,
  tlsClientCa: clientCaFile,
}: SharedConfig): ServerOptions["tls"] {
  if (certFile && keyFile) return { certFile, keyFile, clientCaFile };
  if (!certFile && !keyFile && !clientCaFile) return undefined;
  throw new UsageError(
    `TLS is asked for, but ${certFile ? "--tls-key" : "--tls-cert"} is not set`,
    "set both --tls-cert and --tls-key",
  );
}
