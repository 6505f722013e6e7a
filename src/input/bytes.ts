import { closeSync, fstatSync, openSync, readSync } from "node:fs";

export const LIMIT_MEGABYTES = 128;
const LIMIT = LIMIT_MEGABYTES * 2 ** 20;
const CHUNK = 2 ** 16;
const STDIN = 0;

/** A pipe that another program left non-blocking has no data yet, rather than no more. */
function readChunk(descriptor: number, buffer: Buffer): number {
  for (;;) {
    try {
      return readSync(descriptor, buffer);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === "EOF") return 0;
      if (code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
  }
}

function withFile<T>(path: string, work: (descriptor: number) => T): T {
  if (path === "-") return work(STDIN);
  const descriptor = openSync(path, "r");
  try {
    return work(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Null past the size limit, which also ends an endless pipe. `-` is standard input. */
export function readBytes(path: string): Buffer | null {
  return withFile(path, (descriptor) => {
    const stats = fstatSync(descriptor);
    const { size } = stats;
    const chunks: Buffer[] = [];
    for (let total = 0; Math.max(size, total) <= LIMIT;) {
      const buffer = Buffer.allocUnsafe(size === 0 ? CHUNK : Math.max(size - total, 1024));
      const length = readChunk(descriptor, buffer);
      if (length === 0) return Buffer.concat(chunks);
      if (!total && length === size && stats.isFile()) return buffer.subarray(0, length);
      chunks.push(buffer.subarray(0, length));
      total += length;
    }
    return null;
  });
}

/** The ASCII in a file's first bytes, in any of the encodings that are read. */
export function peek(path: string, most = CHUNK): string {
  return withFile(path, (descriptor) => {
    const buffer = Buffer.allocUnsafe(Math.min(most, fstatSync(descriptor).size));
    return buffer.toString("latin1", 0, readChunk(descriptor, buffer)).replace(/[\0\x80-\xff]/g, "");
  });
}
