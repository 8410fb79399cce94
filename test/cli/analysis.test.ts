import { expect, test } from "vitest";
import { analyze } from "../../cli/analysis.js";
import { analysisSentence } from "../../lib/server/statements/explanation-text.js";
import { recordSpan } from "../../lib/telemetry/spans.js";
import { batch, header, ipcOf, request, summary } from "../server/fakes.js";

const nodes = [
  { fragment: "outer", sourceId: "eu" },
  { fragment: "inner", sourceId: "us" },
];
const result = ipcOf([1, 2], [3]);

/** Analyzes a call to a negotiator that reports these fragments, each as `[name, source, start, end, more]`. */
function analyzedAs(nodes, ...spans) {
  const service = {
    async *execute(_, { traceContext: parent }) {
      for (const [name, source, start, end, more] of spans) {
        const attributes = {
          "ferry.fragment": name,
          "ferry.source": source,
          "ferry.rows": 7,
          "ferry.bytes": 70,
          ...more,
        };
        recordSpan("fragment", { parent, start, end, attributes });
      }
      yield* [
        header(["outer"]),
        batch("outer", result.subarray(0, 30)),
        batch("outer", result.subarray(30)),
        summary(3),
      ];
    },
  };
  return analyze({ service, isRemote: false, config: {}, request: request(), options: {} }, { nodes });
}

const analyzed = (...spans) => analyzedAs(nodes, ...spans);

test("what reaches the caller is counted there, and what moves between executors is the last good try's", async () => {
  const failed = ["inner", "elsewhere", 0, 1, { "error.type": "unavailable" }];
  const { fragments } = await analyzed(failed, ["inner", "us", 1, 2], ["inner", "us", 10, 14], ["outer", "eu", 10, 30]);
  expect(fragments).toEqual([
    { fragment: "outer", sourceId: "eu", rows: 3, bytes: result.length, milliseconds: 20 },
    { fragment: "inner", sourceId: "us", rows: 7, bytes: 70, milliseconds: 4 },
  ]);
});

test("fragments that share a call each have their own figures", async () => {
  const each = { "ferry.fragment_rows": "5,2", "ferry.fragment_bytes": "50,20" };
  const three = [...nodes, { fragment: "third", sourceId: "us" }];
  const { fragments } = await analyzedAs(three, ["inner,third", "us", 1, 2, each], ["outer", "eu", 0, 3]);
  expect(fragments.slice(1)).toMatchObject([
    { fragment: "inner", rows: 5, bytes: 50 },
    { fragment: "third", rows: 2, bytes: 20 },
  ]);
});

test("figures of another split are not shown as this one's", async () => {
  for (const span of [
    ["inner", "eu", 0, 1],
    ["third", "us", 0, 1],
    ["inner", "us", 0, 1, { "ferry.replanned": true }],
  ]) {
    const analysis = await analyzed(span);
    expect(analysis.fragments).toBeUndefined();
    expect(analysisSentence(analysis)).toMatch(/^It gave 3 rows in .* It ran with another split/);
  }
});
