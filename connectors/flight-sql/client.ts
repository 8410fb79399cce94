// Flight SQL's calls, with the login and the connections that they need.
import { readFile } from "node:fs/promises";
import {
  create,
  type DescMessage,
  type DescMethod,
  fromBinary,
  type MessageInitShape,
  toBinary,
} from "@bufbuild/protobuf";
import { AnySchema, anyPack } from "@bufbuild/protobuf/wkt";
import {
  ActionSchema,
  type Address,
  Channel,
  type ChannelCallOptions,
  type ClientTls,
  type Config,
  decodeFlightData,
  FerryError,
  FlightDescriptor_DescriptorType,
  FlightDescriptorSchema,
  type FlightEndpoint,
  type FlightInfo,
  FlightInfoSchema,
  FlightService,
  frameMessage,
  quoted,
  ResultSchema,
  readSecret,
  TicketSchema,
} from "../../lib/connector/index.js";
import { flightSqlPeer, LoginRefused, misanswered, Refused, serverAt } from "./errors.js";
import { isLoopback, parseServerUrl, placeOf, type ServerUrl, urlOf } from "./places.js";
import type { FLIGHT_SQL_SETTINGS } from "./settings.js";

export type FlightSqlConfig = Config<typeof FLIGHT_SQL_SETTINGS>;
export type CallOptions = Pick<ChannelCallOptions, "signal" | "deadline" | "traceContext">;

const { handshake, getFlightInfo, doGet, doAction } = FlightService.method;

export const packed = <Schema extends DescMessage>(schema: Schema, message: MessageInitShape<Schema>): Uint8Array =>
  toBinary(AnySchema, anyPack(schema, create(schema, message)));

const badSetting = (problem: string, remedy: string): FerryError =>
  new FerryError({ code: "invalid_argument", problem, remedy });

const readPem = async (file: string): Promise<Buffer> =>
  readFile(file).catch((error: NodeJS.ErrnoException) => {
    throw badSetting(`${quoted(file)} cannot be read (${error.code})`, "name a readable PEM file");
  });

async function tlsOf({ flightSqlCa, flightSqlCert, flightSqlKey }: FlightSqlConfig): Promise<ClientTls | undefined> {
  const files = Object.entries({ ca: flightSqlCa, cert: flightSqlCert, key: flightSqlKey });
  const read = await Promise.all(
    files.flatMap(([name, file]) => (file ? [readPem(file).then((pem) => [name, pem])] : [])),
  );
  return read.length > 0 ? Object.fromEntries(read) : undefined;
}

async function* only(message: Uint8Array): AsyncGenerator<Uint8Array, void> {
  yield message;
}

export class FlightSqlClient {
  readonly #server: ServerUrl;
  readonly #others: readonly Address[];
  readonly #channels: ReadonlyMap<Address, Channel>;
  /** The header that the handshake gave. */
  #session: string | undefined;
  /** The latest of each. Some servers quote a header that they do not take, and callers see what a server says. */
  readonly #secrets = new Map<"token" | "basic" | "session", string | undefined>();

  private constructor(server: ServerUrl, others: readonly Address[], tls: ClientTls | undefined) {
    this.#server = server;
    this.#others = others;
    const token = async (): Promise<string | undefined> => {
      const current = await readSecret("FERRY_FLIGHT_SQL_TOKEN");
      this.#secrets.set("token", current?.trim());
      return current;
    };
    const peer = flightSqlPeer((said) => this.#withoutSecrets(said));
    const channelTo = (address: Address): Channel => new Channel(urlOf(address), { tls, token }, peer);
    this.#channels = new Map([server.address, ...others].map((address) => [address, channelTo(address)]));
  }

  /** Checks the settings. Nothing is connected to yet. */
  static async of(config: FlightSqlConfig): Promise<FlightSqlClient> {
    const tls = await tlsOf(config);
    const server = parseServerUrl(config.flightSql ?? "", "--flight-sql", tls !== undefined);
    const { address } = server;
    const others = config.flightSqlLocation.map(
      (url) => parseServerUrl(url, "--flight-sql-location", address.secure).address,
    );
    if (tls && !address.secure)
      throw badSetting("certificates are given for a URL without TLS", "start it with grpc+tls://");
    const hasLogin = server.user !== undefined || (await readSecret("FERRY_FLIGHT_SQL_TOKEN")) !== undefined;
    const open = [address, ...others].find((one) => !one.secure && !isLoopback(one));
    if (hasLogin && open) throw badSetting(`the login would reach ${open.authority} unencrypted`, "use grpc+tls://");
    return new FlightSqlClient(server, others, tls);
  }

  get name(): string {
    return serverAt(this.#server.address);
  }

  /** Where the rows of a command are. */
  async flightInfo<Command extends DescMessage>(
    schema: Command,
    command: MessageInitShape<Command>,
    options: CallOptions,
  ): Promise<FlightInfo> {
    const cmd = packed(schema, command);
    const descriptor = create(FlightDescriptorSchema, { type: FlightDescriptor_DescriptorType.CMD, cmd });
    const answers: Uint8Array[] = [];
    const request = toBinary(FlightDescriptorSchema, descriptor);
    for await (const answer of this.#call(this.#server.address, getFlightInfo, request, options)) answers.push(answer);
    if (answers[0] === undefined) throw misanswered("it has no FlightInfo");
    return fromBinary(FlightInfoSchema, answers[0]);
  }

  /** Throws if some rows are at a place that is not allowed. */
  checkPlaces({ endpoint: endpoints }: FlightInfo): void {
    for (const endpoint of endpoints) placeOf(endpoint, this.#server.address, this.#others);
  }

  /** The messages of an endpoint's Arrow IPC stream, as fast as they are taken. */
  async *fetch(endpoint: FlightEndpoint, options: CallOptions): AsyncGenerator<Uint8Array, void> {
    const place = placeOf(endpoint, this.#server.address, this.#others);
    const ticket = toBinary(TicketSchema, endpoint.ticket ?? create(TicketSchema));
    for await (const message of this.#call(place, doGet, ticket, options)) {
      const { dataHeader, dataBody } = decodeFlightData(message);
      if (dataHeader.length > 0) yield frameMessage({ metadata: dataHeader, body: dataBody });
    }
  }

  /** Gives the body of the action's last result. */
  async act(type: string, body: Uint8Array, options: CallOptions): Promise<Uint8Array | undefined> {
    const action = toBinary(ActionSchema, create(ActionSchema, { type, body }));
    let result: Uint8Array | undefined;
    for await (const answer of this.#call(this.#server.address, doAction, action, options))
      result = fromBinary(ResultSchema, answer).body;
    return result;
  }

  close(): void {
    for (const channel of this.#channels.values()) channel.close();
  }

  #withoutSecrets(text: string): string {
    return [...this.#secrets.values()].reduce<string>((rest, one) => (one ? rest.replaceAll(one, "***") : rest), text);
  }

  /** A session that has expired is refused before any answer, so the call is made again with a new one. */
  async *#call(
    place: Address,
    method: DescMethod,
    request: Uint8Array,
    options: CallOptions,
  ): AsyncGenerator<Uint8Array, void> {
    const channel = this.#channels.get(place) as Channel;
    let mayLogInAgain = this.#session !== undefined;
    for (;;) {
      const authorization = this.#session ?? (await this.#logIn(options));
      try {
        for await (const answer of channel.call(method, only(request), { ...options, authorization })) {
          mayLogInAgain = false;
          yield answer;
        }
        return;
      } catch (error) {
        if (error instanceof LoginRefused) this.#session = undefined;
        if (!(error instanceof LoginRefused && mayLogInAgain)) throw error;
        mayLogInAgain = false;
      }
    }
  }

  /** Trades the user and password for a token. A server that gives none, or has no handshake, gets them with every call. */
  async #logIn(options: CallOptions): Promise<string | undefined> {
    const { address, user, password } = this.#server;
    if (user === undefined) return undefined;
    const secret = password ?? (await readSecret("FERRY_FLIGHT_SQL_PASSWORD")) ?? "";
    const encoded = Buffer.from(`${user}:${secret}`).toString("base64");
    const authorization = `Basic ${encoded}`;
    this.#secrets.set("basic", encoded);
    let session = authorization;
    const onMetadata: ChannelCallOptions["onMetadata"] = (metadata) => {
      session = metadata.get("authorization")[0]?.toString() ?? session;
    };
    const channel = this.#channels.get(address) as Channel;
    try {
      for await (const _ of channel.call(handshake, only(new Uint8Array()), { ...options, authorization, onMetadata }));
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
    }
    this.#secrets.set("session", session.split(" ").at(-1));
    this.#session = session;
    return session;
  }
}
