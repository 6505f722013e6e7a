import type { BlockerPage } from "../pages";

export const sideEffect: BlockerPage = {
  title: "The task also logs, notifies, unloads files or calls unknown code",
  paragraphs: [
    "The task calls an external function or an unknown procedure, sends a notification, unloads files or " +
      "writes a log table. A refresh can do none of that, so the effect would stop without notice.",
  ],
  help:
    "A refresh only writes its own table, so this would stop happening. Move it to a task that runs after this " +
    "one and does not read the same stream or, if it is only a log that nobody needs, name it with " +
    "--drop-logging.",
  liftedBy: ["`--drop-logging`"],
};
