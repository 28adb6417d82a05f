// The peer of schedule_puts.py. It gives BullMQ delayed jobs from several callers, each of which
// waits for its answer, and prints the seconds that they took.
//
//     node bullmq.mjs REDIS_PORT CALLERS JOBS
import console from "node:console";
import { performance } from "node:perf_hooks";
import { argv } from "node:process";

import { Queue } from "bullmq";

const DAY_MS = 86_400_000;
const [port, callers, jobs] = argv.slice(2).map(Number);
const reminders = new Queue("reminders", { connection: { host: "127.0.0.1", port } });
const orders = Array(jobs).keys();

async function addUntilNoneIsLeft() {
  for (const order of orders) {
    await reminders.add("remind", { order }, { jobId: `timer-${order}`, delay: DAY_MS + order });
  }
}

await reminders.waitUntilReady();
const start = performance.now();
await Promise.all(Array.from({ length: callers }, addUntilNoneIsLeft));
const seconds = (performance.now() - start) / 1000;

const kept = await reminders.getDelayedCount();
await reminders.close();
if (kept !== jobs) throw new Error(`BullMQ has ${kept} of ${jobs} jobs`);
console.log(seconds);
