// The results as a table and a chart. A row has `work`, `against`, the figures `ferry` and `peer`, and `ratio`, Ferry's
// time over the peer's. `limit` is the target for that, and `worstLimit` for the `worst` query.
import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, totalmem } from "node:os";
import { join } from "node:path";

const DOCS = join(import.meta.dirname, "../../docs");

const figure = (ratio) => ratio.toFixed(ratio < 0.1 ? 3 : ratio < 10 ? 2 : 1);
const isMet = ({ ratio, limit = Infinity, worst, worstLimit = Infinity }) =>
  ratio <= limit && (worst?.ratio ?? 0) <= worstLimit;

const withMedianRatio = (rows) => rows.toSorted((a, b) => a.ratio - b.ratio)[Math.floor(rows.length / 2)];

/** From several runs' rows, each as the run with its median ratio had it. The worst query is a median of its own. */
export const medianRows = (runs) =>
  runs[0].map(({ worst }, i) => ({
    ...withMedianRatio(runs.map((rows) => rows[i])),
    ...(worst && { worst: withMedianRatio(runs.map((rows) => rows[i].worst)) }),
  }));

function cells(row) {
  const { work, against, ferry, peer, ratio, limit, worst, worstLimit } = row;
  const measured = figure(ratio) + (worst ? `; ${worst.name} ${figure(worst.ratio)}` : "");
  const target = `${limit}${worstLimit ? `; each ${worstLimit}` : ""}: ${isMet(row) ? "met" : "**missed**"}`;
  return [work, against, ferry, peer, measured, limit === undefined ? "" : target];
}

export function table(rows) {
  const lines = [["Work", "Against", "Ferry", "The other", "Time ratio", "At most"], ...rows.map(cells)];
  const widths = lines[0].map((_, i) => Math.max(...lines.map((line) => line[i].length)));
  const padded = [lines[0], widths.map((width) => "-".repeat(width)), ...lines.slice(1)].map(
    (line) => `| ${line.map((cell, i) => cell.padEnd(widths[i])).join(" | ")} |`,
  );
  const memory = Math.round(totalmem() / 2 ** 30);
  const machine = `${availableParallelism()} cores of ${cpus()[0].model.trim()}, ${memory} GiB, Node ${process.versions.node}`;
  return `${padded.join("\n")}\n\nHardware: ${machine}.\n`;
}

const SIZE = { label: 400, plot: 440, row: 28, top: 58, margin: 16 };
const POWERS_OF_TWO = { least: -6, most: 4 };

/** Bars from 1, on a logarithmic scale. */
function chart(rows) {
  const { least, most } = POWERS_OF_TWO;
  const x = (ratio) => {
    const power = Math.min(most, Math.max(least, Math.log2(ratio)));
    return Math.round(SIZE.label + (SIZE.plot * (power - least)) / (most - least));
  };
  const [width, bottom] = [SIZE.label + SIZE.plot + 3 * SIZE.margin, SIZE.top + SIZE.row * rows.length];
  const text = (left, top, anchor, words, fill = "#1f2328") =>
    `<text x="${left}" y="${top}" text-anchor="${anchor}" fill="${fill}">${words.replaceAll("`", "")}</text>`;
  const upright = (at, from, to, stroke, thickness = 1) =>
    `<path d="M${at} ${from}V${to}" stroke="${stroke}" stroke-width="${thickness}"/>`;
  const grid = [1 / 64, 1 / 16, 1 / 4, 1, 4, 16].flatMap((ratio) => [
    upright(x(ratio), SIZE.top, bottom, ratio === 1 ? "#57606a" : "#d8dee4"),
    text(x(ratio), SIZE.top - 6, "middle", ratio < 1 ? `1/${1 / ratio}` : `${ratio}`, "#57606a"),
  ]);
  const bars = rows.flatMap((row, i) => {
    const [top, isFaster] = [SIZE.top + SIZE.row * i, row.ratio < 1];
    const [from, to] = [x(row.ratio), x(1)].sort((a, b) => a - b);
    const fill = isMet(row) ? "#2f81b7" : "#d1603d";
    return [
      text(SIZE.label - 12, top + 18, "end", `${row.work.split(/[:]|, \d/)[0]} / ${row.against}`),
      `<rect x="${from}" y="${top + 7}" width="${Math.max(1, to - from)}" height="14" fill="${fill}"/>`,
      upright(x(row.limit), top + 3, top + 25, "#1f2328", 2),
      text(x(1) + (isFaster ? 6 : -6), top + 18, isFaster ? "start" : "end", figure(row.ratio)),
    ];
  });
  const title = "Ferry's time over the other's. Left is faster; a stroke marks the target, and orange a miss.";
  const height = bottom + SIZE.margin;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12">`,
    `<title>${title}</title>`,
    `<rect width="${width}" height="${height}" rx="6" fill="#fff"/>`,
    text(SIZE.margin, 24, "start", title),
    ...grid,
    ...bars,
    "</svg>\n",
  ].join("\n");
}

/** Replaces the table in docs/performance.md, and the chart beside it. */
export function writeDocs(rows) {
  const page = join(DOCS, "performance.md");
  writeFileSync(
    page,
    readFileSync(page, "utf8").replace(/^\| Work .*?^Hardware: [^\n]*\n/ms, () => table(rows)),
  );
  writeFileSync(join(DOCS, "performance.svg"), chart(rows.filter(({ limit }) => limit !== undefined)));
}
