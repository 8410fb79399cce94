// Zod would try `new Function`, which the content security policy forbids. This must run before any schema is made.
import { config } from "zod";

config({ jitless: true });
