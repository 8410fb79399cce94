import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** An OTLP receiver on loopback. One that is not `alive` takes requests and never answers. */
export async function startCollector(alive = true) {
  const exports = [];
  const server = createServer(async (request, response) => {
    exports.push({ path: request.url, body: await json(request) });
    if (alive) response.end("{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const valuesOf = (list) => Object.fromEntries(list.map(({ key, value }) => [key, Object.values(value)[0]]));
  const spans = () =>
    exports
      .flatMap(({ body }) => body.resourceSpans)
      .flatMap(({ resource, scopeSpans }) =>
        scopeSpans
          .flatMap((scope) => scope.spans)
          .map((span) => ({
            ...span,
            service: valuesOf(resource.attributes)["service.name"],
            resource: valuesOf(resource.attributes),
            attributes: valuesOf(span.attributes),
          })),
      );
  const endpoint = `http://127.0.0.1:${server.address().port}`;
  return { exports, spans, env: { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" } };
}

/** The spans as an outline. An orphan would show as a second root. */
export function outline(spans, depth = 0, parent = undefined) {
  const parentOf = (span) => spans.find(({ spanId }) => spanId === span.parentSpanId);
  return spans
    .filter((span) => parentOf(span) === parent)
    .sort((a, b) => a.name.localeCompare(b.name))
    .flatMap((span) => [
      `${" ".repeat(depth)}${span.service} ${span.name.split("/").at(-1)}`,
      ...outline(spans, depth + 1, span),
    ]);
}
