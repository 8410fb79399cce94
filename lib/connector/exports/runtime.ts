// Errors, caches, secrets, grants and cancellation.
export { bug, type ErrorCode, type ErrorFacts, quoted } from "../../base/error.js";
export { shareEventLoop } from "../../base/event-loop.js";
export { LruCache } from "../../base/lru-cache.js";
export { type CallMemory, hasRoomFor, MEMORY } from "../../base/memory.js";
export { builtModule } from "../../base/package.js";
export { savedEncoding } from "../../base/saved-encoding.js";
export { traceHeaders } from "../../telemetry/propagation.js";
export { abortable, atMost, onAbort, orAbort, scopeOf } from "../../transport/abort.js";
export { Access } from "../../transport/grants.js";
export { sizeOf } from "../../transport/outgoing.js";
export { readSecret } from "../secrets.js";
