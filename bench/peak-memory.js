/** Loaded before the command line. Reports the peak resident memory, in kilobytes, on descriptor 3. */
const { writeSync } = require("node:fs");

process.on("exit", () => writeSync(3, String(process.resourceUsage().maxRSS)));
