import { execFile, execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { freePorts } from "./processes.js";

export const PASSWORD = "s3cret/p@ss";
const DEBIAN = "/usr/lib/postgresql";

/** Debian's newest, which is not on PATH, or else the one that is. */
function findPrograms() {
  const releases = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [...releases.map((release) => join(DEBIAN, release, "bin")), ...process.env.PATH.split(delimiter)];
  const found = folders.find((folder) => existsSync(join(folder, "initdb")));
  if (found === undefined) throw new Error("These tests need PostgreSQL 15 or later: apt-get install postgresql");
  return found;
}

/** PostgreSQL refuses to run as root. */
function owner() {
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  return process.getuid?.() === 0 ? { uid: id("-u"), gid: id("-g") } : {};
}

const ON_LOOPBACK = { listen_addresses: "127.0.0.1", unix_socket_directories: "", fsync: "off" };

/** A real PostgreSQL on loopback, in a folder of its own. */
export class PostgresServer {
  #programs = findPrograms();
  #owner = owner();
  #folder = mkdtempSync(join(tmpdir(), "ferry-postgres-"));
  #data = join(this.#folder, "data");

  #run(program, args) {
    return promisify(execFile)(join(this.#programs, program), args, {
      ...this.#owner,
      cwd: this.#folder,
      env: { LC_ALL: "C" },
    });
  }

  /** `locale` has flags of initdb. */
  async create({ locale = [], settings = {} } = {}) {
    const passwordFile = join(this.#folder, "password");
    writeFileSync(passwordFile, PASSWORD);
    if (this.#owner.uid) chownSync(this.#folder, this.#owner.uid, this.#owner.gid);
    const login = ["--username=admin", "--auth=scram-sha-256", `--pwfile=${passwordFile}`];
    await this.#run("initdb", [this.#data, "--no-sync", ...login, "--encoding=UTF8", "--locale=C", ...locale]);
    [this.port] = await freePorts(1);
    const lines = Object.entries({ ...ON_LOOPBACK, ...settings, port: this.port }).map(
      ([name, value]) => `${name} = '${value}'\n`,
    );
    writeFileSync(join(this.#data, "postgresql.conf"), lines.join(""), { flag: "a" });
    await this.start();
  }

  start() {
    return this.#run("pg_ctl", ["start", "--wait", "-D", this.#data, "-l", join(this.#folder, "log")]);
  }

  stop(mode = "fast") {
    return this.#run("pg_ctl", ["stop", "--wait", "-D", this.#data, "-m", mode]);
  }

  /** Restarts as a standby that takes reads, and has no primary to follow. */
  async becomeStandby() {
    await this.stop();
    writeFileSync(join(this.#data, "standby.signal"), "");
    await this.start();
  }

  /** Restarts with TLS on. `rules` come first in pg_hba.conf. */
  async useTls({ cert, key, authority, rules }) {
    const hba = `${rules.join("\n")}\n${readFileSync(join(this.#data, "pg_hba.conf"))}`;
    const files = { "server.crt": cert, "server.key": key, "root.crt": authority, "pg_hba.conf": hba };
    for (const [name, bytes] of Object.entries(files)) {
      writeFileSync(join(this.#data, name), bytes, { mode: 0o600 });
      if (this.#owner.uid) chownSync(join(this.#data, name), this.#owner.uid, this.#owner.gid);
    }
    writeFileSync(join(this.#data, "postgresql.conf"), "ssl = on\nssl_ca_file = 'root.crt'\n", { flag: "a" });
    await this.stop();
    await this.start();
  }

  /** What libpq's own client prints for a query. */
  async psql(url, query, env) {
    const { stdout } = await promisify(execFile)(join(this.#programs, "psql"), ["-XAtw", "-c", query, url], { env });
    return stdout.trim();
  }

  log() {
    return readFileSync(join(this.#folder, "log"), "utf8");
  }

  url({ database = "postgres", user = "admin", password = PASSWORD } = {}) {
    return `postgres://${user}:${encodeURIComponent(password)}@127.0.0.1:${this.port}/${database}`;
  }

  /** The caller must `end()` it. */
  async connect(login) {
    const client = new pg.Client({ connectionString: this.url(login), options: "-c standard_conforming_strings=on" });
    await client.on("error", () => {}).connect();
    return client;
  }

  /** The rows of the last statement, as arrays. */
  async sql(text, login) {
    const client = await this.connect(login);
    try {
      return [await client.query({ text, rowMode: "array" })].flat().at(-1).rows;
    } finally {
      await client.end();
    }
  }

  async destroy() {
    if (existsSync(join(this.#data, "postmaster.pid"))) await this.stop("immediate");
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
