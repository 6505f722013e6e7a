#!/usr/bin/env node
// A run is short and spreads its time over many small functions. On a large estate, compiling them with inlining
// takes more time than it saves, and a heap that may double holds mostly garbage.
require("node:v8").setFlagsFromString("--no-turbo-inlining --heap-growing-percent=50");
require("../dist/src/cli/main").main(process.argv.slice(2));
