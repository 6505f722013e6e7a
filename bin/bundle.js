// The command runs from one file, which loads sooner, and where a call from one module to another needs no lookup.
// The library and the rehearsal's child processes load the modules that tsc writes.
const { join } = require("node:path");
const { buildSync } = require("esbuild");

buildSync({
  absWorkingDir: join(__dirname, ".."),
  entryPoints: ["src/cli/main.ts"],
  outfile: "dist/cli.js",
  bundle: true,
  packages: "external",
  platform: "node",
  target: "node20",
});
