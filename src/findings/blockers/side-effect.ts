import type { BlockerPage } from "../pages";

export const sideEffect: BlockerPage = {
  id: "side-effect",
  title: "The task does more than fill its table",
  paragraphs: [
    "The task calls an external function or an unknown procedure, sends a notification, unloads files or " +
      "writes a log table. A refresh can do none of that, so the effect would stop without notice.",
  ],
  help:
    "A refresh only writes its own table, so this would stop happening. Move it to a task that reads a stream " +
    "on the dynamic table or, if it is only logging, name it with --drop-logging.",
  liftedBy: ["`--drop-logging`"],
};
