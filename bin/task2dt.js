#!/usr/bin/env node
const V8_FLAGS = [
  // A run is short and spreads its time over many small functions. Inlining any but the least costs more than it saves.
  "--max-inlined-bytecode-size=30",
  // The same goes for the loops of `map`, `filter` and the like.
  "--no-turbo-inline-array-builtins",
  // The first trees that are parsed stay, from which V8 would conclude that all later ones do.
  "--no-allocation-site-pretenuring",
  // A heap that may double holds mostly garbage.
  "--heap-growing-percent=50",
];
require("node:v8").setFlagsFromString(V8_FLAGS.join(" "));
require("../dist/cli").main(process.argv.slice(2));
