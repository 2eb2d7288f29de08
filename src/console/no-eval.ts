import { config } from "zod";

// zod would try `eval`, which the page's policy forbids and reports. This is imported before any schema.
config({ jitless: true });
