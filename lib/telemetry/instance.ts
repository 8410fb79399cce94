import { randomUUID } from "node:crypto";

/** Tells this process from any other, in traces and in a server's answers about itself. */
export const INSTANCE_ID: string = randomUUID();
