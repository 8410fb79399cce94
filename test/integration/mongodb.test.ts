// These share one server. mongodb-faults.test.ts has those that stop theirs.
import "../mongodb/conformance.js";
import "../mongodb/documented.js";
import "../mongodb/four-sources.js";
import "../mongodb/pushdown.js";
import "../mongodb/tables.js";
