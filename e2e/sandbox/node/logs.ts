import { EventEmitter } from "node:events";

/** The output of one run of a container. It emits `data` for each addition and `end` once. */
export class Log extends EventEmitter {
  text = "";
  ended = false;

  constructor() {
    super();
    // Any number of clients may follow it.
    this.setMaxListeners(0);
  }

  write(text: string): void {
    this.text += text;
    this.emit("data", text);
  }

  end(): void {
    this.ended = true;
    this.emit("end");
  }
}

export interface PodLogs {
  current?: Log;
  /** The last run that failed. During a back-off that is also the current one, as with a real kubelet. */
  previous?: Log;
  /** A test's text, served in place of the current log through any restarts. */
  replacement?: Log;
  /** Why there is no log yet. */
  waiting: string;
}
