/** The entry point of a child process. Its one argument is its parent's id. */
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import type { Rehearsal } from "../../plan/types";
import { notRehearsed } from "../options";
import type { Job } from "./protocol";

const watchdog = new Worker(join(__dirname, "watchdog.js"), { workerData: Number(process.argv[2]) });
watchdog.unref();

async function rehearse({ table, options }: Job): Promise<Rehearsal> {
  try {
    // Loaded here, so that a platform with no DuckDB binary gets a reason instead of a crash.
    const { rehearseTable } = await import("../table.js");
    return await rehearseTable(table, options);
  } catch (error) {
    const [message] = (error instanceof Error ? error.message : String(error)).split("\n");
    return notRehearsed(`The rehearsal itself failed: ${message}`, options);
  }
}

process.on("message", (job: Job) => {
  watchdog.postMessage(job.limits);
  void rehearse(job).then((rehearsal) => {
    watchdog.postMessage(null);
    process.send?.(rehearsal);
  });
});
