// Plans that grow in one direction each, as JSON text.
const TYPE = { i64: { nullability: "NULLABILITY_NULLABLE" } };
const FUNCTIONS = ["add:i64_i64", "equal:any_any", "or:bool", "gt:any_any"];

const field = (index) => `{"selection":{"directReference":{"structField":{"field":${index}}},"rootReference":{}}}`;
const number = (value) => `{"literal":{"i64":"${value}"}}`;
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const fold = (count, first, wrap) => times(count, (i) => i).reduce(wrap, first);

function call(name, ...args) {
  const anchor = FUNCTIONS.findIndex((signature) => signature.startsWith(name));
  return `{"scalarFunction":{"functionReference":${anchor},"arguments":[${args.map((arg) => `{"value":${arg}}`)}]}}`;
}

const read = (table, names) =>
  JSON.stringify({
    read: { baseSchema: { names, struct: { types: names.map(() => TYPE) } }, namedTable: { names: [table] } },
  });
const READ = read("t", ["n"]);
const filter = (input, condition) => `{"filter":{"input":${input},"condition":${condition}}}`;
const project = (input, ...exprs) =>
  `{"project":{"common":{"emit":{"outputMapping":[${exprs.map((_, i) => i + 1)}]}},"expressions":[${exprs}],"input":${input}}}`;
const join = (left) =>
  `{"join":{"common":{"emit":{"outputMapping":[0]}},"type":"JOIN_TYPE_INNER","left":${left},"right":${READ},"expression":${call("equal", field(0), field(1))}}}`;

const extensions = FUNCTIONS.map((name, functionAnchor) => ({ extensionFunction: { name, functionAnchor } }));
const plan = (input) =>
  `{"version":{"minorNumber":101},"extensions":${JSON.stringify(extensions)},"relations":[{"root":{"input":${input}}}]}`;

const plusOne = (expr) => call("add", expr, number(1));
const isNumber = (i) => call("equal", field(0), number(i));
const over = (i) => filter(READ, call("gt", field(0), number(i)));

const column = (name) => ({ name, type: { kind: "i64", nullable: true }, nativeType: "BIGINT", sql: name });
const wideNames = (count) => times(count, (i) => `n${i}`);
const tables = [
  { name: ["t"], from: "t", columns: [column("n")], rows: 1000 },
  { name: ["wide"], from: "wide", columns: wideNames(5000).map(column), rows: 1000 },
];

export const SHAPES = [
  ["nested additions", 9000, (count) => project(READ, fold(count, field(0), plusOne))],
  ["terms of one OR", 10_000, (count) => filter(READ, call("or", ...times(count, isNumber)))],
  ["columns of a table", 5000, (count) => read("wide", wideNames(count))],
  ["computed columns", 5000, (count) => project(READ, ...times(count, (i) => call("add", field(0), number(i))))],
  ["stacked projections", 1800, (count) => fold(count, READ, (input) => project(input, plusOne(field(0))))],
  ["stacked filters", 1800, (count) => fold(count, READ, (input, i) => filter(input, call("gt", field(0), number(i))))],
  ["joins", 1000, (count) => fold(count, READ, join)],
  ["inputs of a union", 2000, (count) => `{"set":{"op":"SET_OP_UNION_ALL","inputs":[${times(count, over)}]}}`],
].map(([name, size, make]) => ({ name, size, make: (count) => plan(make(count)), tables }));
