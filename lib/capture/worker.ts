// The worker thread that takes half of a large job.
import { parentPort, workerData } from "node:worker_threads";
import { type Job, type Message, runJob } from "./parallel.js";

const send = (message: Message): void => parentPort?.postMessage(message);

void runJob(workerData as Job, send).then(send);
