// The Dockerfile's steps, the manifests on a real API server, and their pods as processes. See docs/kubernetes.md.

import { once } from "node:events";
import { chownSync, cpSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { basename, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { connect } from "../../lib/client/index.js";
import { sqlToPlan } from "../../lib/frontend/sql/index.js";
import { samplesFor } from "../docs/samples.js";
import { flightSql, statement } from "../flight-sql/client.js";
import { kubernetesProgram, startApiServer } from "../kubernetes/api-server.js";
import { buildImage, isInContext, node24 } from "../kubernetes/image.js";
import { isAllowed } from "../kubernetes/network.js";
import { ofKind, podsOf, probe, startPod } from "../kubernetes/pods.js";
import { Cluster } from "../negotiator/cluster.js";
import { usePostgres } from "../postgres/server.js";
import { loginFor, rowsIn, Wire } from "../postgres-door/wire.js";
import { makeCertificate } from "../server/certificate.js";
import { runWhole } from "../support/answers.js";
import { packedProduct } from "../support/packed.js";
import { projectDir, start, tempFolder } from "../support/processes.js";
import { isLong } from "../support/seeds.js";

const scratch = new Cluster();
const postgres = usePostgres();
const PLACES = {
  base: "deploy/k8s/base",
  demo: "deploy/k8s/overlays/demo",
  production: "deploy/k8s/overlays/production",
};
const rendered = {};
let image;
let api;

/** Packing takes long, so the tarball is the one that other tests use too, unless this is a long run. */
async function sharedPacking(to) {
  const tarball = await packedProduct();
  cpSync(tarball, join(to, basename(tarball)));
}

beforeAll(async () => {
  for (const [name, place] of Object.entries(PLACES)) {
    const { stdout, stderr } = await start(kubernetesProgram("kustomize"), ["build", place]).exited;
    expect(stderr).toBe("");
    rendered[name] = parseAllDocuments(stdout).map((document) => document.toJS());
  }
  api = await startApiServer(scratch.folder());
  const instead = isLong ? {} : { build: sharedPacking };
  image = await buildImage(scratch.folder(), { args: { HTTPFS_FROM: "none" }, instead });
  image.files = filesOfImage();
}, 900_000);
afterAll(async () => {
  await api?.stop();
  await scratch.close();
});

const filesOfImage = () =>
  readdirSync(image.root, { recursive: true }).map((name) => {
    const { mode, mtimeMs } = statSync(join(image.root, name));
    return { name, mode, mtimeMs };
  });

/** Runs the guide's commands for one of the three, in a folder with the files that it takes for granted. */
async function deploy(name, files = {}) {
  const samples = samplesFor(import.meta.filename);
  const cwd = tempFolder(files);
  symlinkSync(join(projectDir, "deploy"), join(cwd, "deploy"));
  const { commands } = samples.find(({ text }) => text.includes(`apply -k ${PLACES[name]}\n`));
  for (const command of commands) await api.shell(command, { cwd });
  // A Deployment only gets warnings. The standard is enforced on its pods.
  const pods = podsOf(rendered[name]);
  for (const pod of Object.values(pods)) await createPod(pod.spec);
  const secrets = JSON.parse(await api.shell("kubectl -n ferry get secrets -o json")).items;
  await api.shell("kubectl -n ferry delete secrets --all");
  return { cwd, image, pods, objects: [...rendered[name], ...secrets] };
}

const dryRun = (object) =>
  api.shell("kubectl -n ferry create --dry-run=server -f -", { input: JSON.stringify(object) });
const createPod = (spec) => dryRun({ apiVersion: "v1", kind: "Pod", metadata: { name: "pod" }, spec });

/** Executors first, as the negotiator would look for a late one only after seconds. */
async function startPods(world) {
  const executors = Object.values(world.pods).filter(({ name }) => name.startsWith("ferry-executor"));
  await Promise.all(executors.map((pod) => startPod(pod, world)));
  return startPod(world.pods["ferry-negotiator"], world);
}

async function query({ ip, ports }, sql, options) {
  const client = connect(`${ip}:${ports.rpc}`, options);
  try {
    return (await runWhole(client, await sqlToPlan(sql, await client.getCapabilities()))).rows;
  } finally {
    client.close();
  }
}

describe("the image", () => {
  test("runs as a user who owns none of it and can read all of it", () => {
    expect(image.user).toMatch(/^[1-9]\d*:[1-9]\d*$/);
    expect(image.files.filter(({ mode }) => (mode & 0o006) !== 0o004)).toEqual([]);
  });

  test("is built from all that is packed, and from nothing that merely lies beside it", () => {
    const packed = image.files.map(({ name }) => name.split("/")[2]).filter(Boolean);
    const made = ["dist", "home", "node_modules"];
    expect([...new Set(packed)].filter((name) => !made.includes(name) && !isInContext(name))).toEqual([]);
    expect([".git", ".env", "key.pem", "node_modules", "lib/gen/x.ts"].filter(isInContext)).toEqual([]);
  });

  test("fails to build if httpfs cannot be had, and its executor looks for it where it would be", async () => {
    const home = tempFolder({ "install.mjs": readFileSync(join(projectDir, "deploy/image/install-httpfs.js")) });
    symlinkSync(join(image.root, "opt/ferry/node_modules"), join(home, "node_modules"));
    const node = (...args) => start(join(node24(), "node"), args, { cwd: home, env: { HOME: home } }).exited;
    const { status, stderr } = await node("install.mjs", join(home, "it's empty"));
    expect([status, stderr]).toEqual([1, expect.stringContaining("HTTPFS_FROM=none")]);

    // A repository and the folder of installed extensions have one layout.
    const file = join(home, ".duckdb/extensions", /it's empty\/(\S+\/httpfs\.duckdb_extension)/.exec(stderr)[1]);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, "not an extension");
    const executor = await node(
      join(image.root, image.entrypoint[1]),
      "executor",
      "--data",
      "http://127.0.0.1:1/t.parquet",
    );
    expect(executor.stderr).toMatch(/httpfs extension, which is not installed \(.*httpfs\.duckdb_extension/);
    expect(statSync(join(image.root, image.env.HOME)).isDirectory()).toBe(true);
  });
});

test("the base answers a caller with a token, within its grants, and nobody else", async () => {
  const world = await deploy("base", {
    "auth.yaml": samplesFor(import.meta.filename).find(({ language }) => language === "yaml").text,
  });
  await startPods({ ...world, claims: { "ferry-data": { "sales.csv": "id\n1\n2\n", "salaries.csv": "id\n1\n" } } });
  const { "ferry-negotiator": negotiator, "ferry-executor": executor } = world.pods;
  const token = readFileSync(join(world.cwd, "analyst.token"), "utf8").trim();

  expect(await query(negotiator, "SELECT count(*) FROM sales", { token })).toEqual([[2n]]);
  const overFlight = flightSql(
    { host: negotiator.ip, flightPort: negotiator.ports.flight },
    { authorization: `Bearer ${token}` },
  );
  expect(await overFlight.rows(statement("SELECT max(id) FROM sales"))).toEqual([[2n]]);
  const wire = await Wire.logIn(
    loginFor({ pgPort: negotiator.ports.postgres }, { host: negotiator.ip, password: token }),
  );
  expect(rowsIn(await wire.ask("SELECT max(id) FROM sales"))).toEqual([["2"]]);
  await expect(query(negotiator, "TABLE salaries", { token })).rejects.toThrow(/does not exist/);
  await expect(query(negotiator, "SELECT 1")).rejects.toMatchObject({ code: "unauthenticated" });
  await expect(query(executor, "SELECT 1", { token })).rejects.toMatchObject({ code: "unauthenticated" });
  expect(
    await (await fetch(`http://${executor.ip}:${executor.metadata.annotations["prometheus.io/port"]}/metrics`)).text(),
  ).toContain("ferry_");
});

test.for(Object.keys(PLACES))("in %s, an unready executor is neither restarted nor hidden from negotiators", (name) => {
  for (const { spec } of ofKind(rendered[name], "Deployment").filter(({ metadata }) =>
    metadata.name.startsWith("ferry-"),
  )) {
    const [{ startupProbe, livenessProbe }] = spec.template.spec.containers;
    expect([startupProbe.httpGet.path, livenessProbe.httpGet.path]).toEqual(["/healthz", "/healthz"]);
  }
  const headless = ofKind(rendered[name], "Service").filter(({ spec }) => spec.clusterIP === "None");
  expect(headless.map(({ spec }) => spec.publishNotReadyAddresses)).toEqual([true]);
});

test("the API server refuses what is not restricted, or not in its schema", async () => {
  await api.shell("kubectl apply -f deploy/k8s/base/namespace.yaml");
  const deployment = structuredClone(ofKind(rendered.base, "Deployment")[0]);
  deployment.metadata.name = "changed";
  await dryRun(deployment);
  await expect(dryRun({ ...deployment, spec: { ...deployment.spec, replica: 2 } })).rejects.toThrow(
    /unknown field "spec.replica"/,
  );
  delete deployment.spec.template.spec.containers[0].securityContext.capabilities;
  await expect(dryRun(deployment)).rejects.toThrow(/Warning: would violate PodSecurity "restricted/);
  await expect(createPod(deployment.spec.template.spec)).rejects.toThrow(/forbidden: violates PodSecurity "restricted/);
});

test("the demo joins two sources, and a stopping pod is unready, still answers, and sends its spans", async () => {
  const world = await deploy("demo");
  const { "ferry-negotiator": negotiator, "otel-collector": collector } = world.pods;
  let traces = "";
  const receiver = createServer(async (request, response) => {
    traces += `${request.url}${await text(request)}`;
    response.end();
  });
  await once(receiver.listen(collector.ports.otlp, collector.ip), "listening");
  onTestFinished(() => void receiver.close().closeAllConnections());
  const running = await startPods(world);

  const asNamed = async (host) => {
    const { ip, ports } = negotiator;
    const [response] = await once(
      get({ host: ip, port: ports.admin, path: "/metrics", headers: { host } }),
      "response",
    );
    return response.resume().statusCode;
  };
  const names = ["ferry-negotiator", "ferry-negotiator.ferry.svc.cluster.local", "localhost:7341", "rebind.example"];
  expect(await Promise.all(names.map(asNamed))).toEqual([200, 200, 200, 403]);

  const stopped = running.stop();
  await vi.waitFor(async () => expect(await probe(negotiator, "readinessProbe")).toBe(false), { timeout: 4000 });
  expect(await probe(negotiator, "livenessProbe")).toBe(true);
  const sql =
    "SELECT category, sum(quantity) FROM sales JOIN products ON product = name WHERE price > 100 GROUP BY 1 ORDER BY 1";
  expect(await query(negotiator, sql)).toEqual([
    ["books", "3"],
    ["kitchen", "3"],
  ]);
  expect(await stopped).toMatchObject({ status: 0 });
  expect(traces).toMatch(/\/v1\/traces.*ferry-negotiator.*ExecutorService\/Execute/s);
});

test("production reads PostgreSQL over TLS, for a certificate that is granted it", async () => {
  const ca = makeCertificate({ name: "authority", alternatives: "" });
  const issue = (name, alternatives = `DNS:${name}`) => makeCertificate({ name, alternatives, issuer: ca });
  const [[folder]] = await postgres.sql("SHOW data_directory");
  const { cert, key } = issue("localhost", "DNS:localhost,IP:127.0.0.1");
  for (const [name, content] of [
    ["server.crt", cert],
    ["server.key", key],
  ]) {
    writeFileSync(join(folder, name), content, { mode: 0o600 });
    chownSync(join(folder, name), statSync(folder).uid, statSync(folder).gid);
  }
  await postgres.sql("ALTER SYSTEM SET ssl = on");
  await postgres.sql("CREATE TABLE sales AS SELECT generate_series(1, 3) AS id; SELECT pg_reload_conf()");

  const [negotiators, executors] = ["negotiator", "executor"].map((name) => issue(`ferry-${name}.ferry.svc`));
  const world = await deploy("production", {
    "ca.crt": ca.cert,
    "negotiator.crt": negotiators.cert,
    "negotiator.key": negotiators.key,
    "executor.crt": executors.cert,
    "executor.key": executors.key,
    "postgres-ca.crt": ca.cert,
    "postgres.url": `${postgres.url().replace("127.0.0.1", "localhost")}?sslmode=verify-full&sslrootcert=/etc/ferry/postgres/ca.crt\n`,
    "auth.yaml": "callers: [{ name: reports, certificate: reports.example.com, read: [sales] }]",
  });
  await startPods(world);
  const as = (identity, name, sql) =>
    query(world.pods[name], sql, { tls: { ca: ca.cert, ...identity }, serverName: `${name}.ferry.svc` });
  const reports = issue("reports.example.com");

  expect(await as(reports, "ferry-negotiator", "SELECT sum(id) FROM sales")).toEqual([[6n]]);
  expect(await postgres.sql("SELECT bool_and(ssl) FROM pg_stat_ssl WHERE pid <> pg_backend_pid()")).toEqual([[true]]);
  await expect(as(reports, "ferry-executor", "SELECT 1")).rejects.toMatchObject({ code: "unauthenticated" });
  await expect(as(issue("other.example.com"), "ferry-negotiator", "SELECT 1")).rejects.toMatchObject({
    code: "unauthenticated",
  });
  await expect(as({}, "ferry-negotiator", "SELECT 1")).rejects.toThrow(/certificate/);
});

test("no pod has written to the image", () => expect(filesOfImage()).toEqual(image.files));

test.for(Object.keys(PLACES))("the network policies of %s let through what is needed, and nothing else", (name) => {
  const inNamespace = (label, value = "true") => ({ namespace: { [label]: value } });
  const pods = podsOf(rendered[name]);
  const ends = {
    negotiator: pods["ferry-negotiator"],
    executor: pods["ferry-executor"],
    ...(name === "demo" && { collector: pods["otel-collector"] }),
    neighbour: {},
    stranger: { ...inNamespace("team"), labels: pods["ferry-negotiator"].labels },
    client: inNamespace("ferry/client"),
    prometheus: inNamespace("ferry/metrics"),
    database: inNamespace("ferry/database"),
    dns: inNamespace("kubernetes.io/metadata.name", "kube-system"),
  };
  const ports = new Set([53, 443, 5432, ...Object.values(pods).flatMap(({ ports }) => Object.values(ports))]);
  const open = Object.entries(ends).flatMap(([a, from]) =>
    Object.entries(ends).flatMap(([b, to]) =>
      [...ports]
        .filter((port) => !(from.namespace && to.namespace) && isAllowed(rendered[name], from, to, port))
        .map((port) => `${a} ${b}:${port}`),
    ),
  );
  const {
    negotiator: { ports: front },
    executor: { ports: back },
  } = ends;
  expect(new Set(open)).toEqual(
    new Set([
      ...[front.rpc, front.flight, front.postgres].map((port) => `client negotiator:${port}`),
      ...[back.rpc, back.flight].map((port) => `negotiator executor:${port}`),
      ...["negotiator", "executor"].flatMap((pod) => [`${pod} dns:53`, `prometheus ${pod}:${front.admin}`]),
      ...{
        base: [],
        demo: ["negotiator collector:4318", "executor collector:4318"],
        production: ["executor database:5432"],
      }[name],
    ]),
  );
});

test.for(Object.keys(PLACES))(
  "each service of %s is read-only, scaled, and stopped or refused before it is killed",
  (name) => {
    const [seconds, gibibytes] = [/^(\d+)s$/, /^(\d+)GiB?$/].map((unit) => (text) => Number(unit.exec(text)[1]));
    const pods = Object.values(podsOf(rendered[name])).filter(({ name }) => name.startsWith("ferry-"));
    expect(ofKind(rendered[name], "HorizontalPodAutoscaler").map(({ spec }) => spec.scaleTargetRef.name)).toEqual(
      pods.map(({ name }) => name),
    );
    expect(ofKind(rendered[name], "PodDisruptionBudget").map(({ spec }) => spec.selector.matchLabels)).toEqual(
      pods.map(({ labels }) => labels),
    );
    for (const { spec, container } of pods) {
      const volume = (name) => spec.volumes.find((volume) => volume.name === name);
      const { data } = ofKind(rendered[name], "ConfigMap").find(
        ({ metadata }) => metadata.name === volume("config").configMap.name,
      );
      const config = parse(data["config.yaml"]);
      expect(container.securityContext.readOnlyRootFilesystem).toBe(true);
      expect(container.volumeMounts.filter(({ readOnly }) => !readOnly).map(({ mountPath }) => mountPath)).toEqual([
        config["spill-dir"],
        image.env.TMPDIR,
      ]);
      expect(seconds(config["shutdown-delay"]) + seconds(config["drain-timeout"]) + 5).toBeLessThanOrEqual(
        spec.terminationGracePeriodSeconds,
      );
      expect(gibibytes(config["max-spill-bytes"])).toBeLessThan(gibibytes(volume("spill").emptyDir.sizeLimit));
    }
  },
);
