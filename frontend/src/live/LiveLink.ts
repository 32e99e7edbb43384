import { decode, encode } from "@msgpack/msgpack";
import type { Message } from "./messages";
import { Trace } from "./Trace";

const RECONNECT_MS = 1000;
/** A heartbeat comes every second. A socket that is silent this long has died without closing. */
const SILENCE_MS = 5000;

/** Gets a stream's newest message, or null when there is none for the present job. */
type Watcher<M> = (message: M | null) => Promise<unknown>;

interface Stream {
  newest: Message | null;
  shown?: Message | null;
  unacknowledged: number;
  watcher?: Watcher<Message>;
  busy?: boolean;
}

/**
 * One cell's live socket, apart from React. A message is acknowledged once its stream's watcher has dealt
 * with it, so the server sends no pictures to a page that shows none, and a slow page skips frames.
 */
export class LiveLink {
  readonly trace = new Trace();
  private readonly streams = new Map<string, Stream>();
  private socket?: WebSocket;
  private jobId?: string;

  constructor(private readonly cellId: string) {}

  /** Stays connected until the returned function is called. */
  connect(onOpen: () => void): () => void {
    const url = new URL(`/api/cells/${this.cellId}/live`, location.origin.replace(/^http/, "ws"));
    let timer: number | undefined;
    let listening: AbortController | undefined;
    const close = () => {
      clearTimeout(timer);
      listening?.abort();
      this.socket?.close();
    };
    const reopenIn = (ms: number) => {
      clearTimeout(timer);
      timer = setTimeout(open, ms);
    };
    const hear = (event: MessageEvent<ArrayBuffer>) => {
      reopenIn(SILENCE_MS);
      this.receive(decode(event.data) as Message);
    };
    const open = () => {
      close();
      for (const stream of this.streams.values()) stream.unacknowledged = 0;
      const { signal } = (listening = new AbortController());
      this.socket = new WebSocket(url);
      this.socket.binaryType = "arraybuffer";
      this.socket.addEventListener("open", onOpen, { signal });
      this.socket.addEventListener("message", hear, { signal });
      this.socket.addEventListener("close", () => reopenIn(RECONNECT_MS), { signal });
    };
    this.watch("heartbeat", async () => {});
    open();
    return close;
  }

  /** A stream has one watcher at a time, until the returned function is called. */
  watch<M extends Message>(name: M["stream"], watcher: Watcher<M>): () => void {
    const stream = this.stream(name);
    stream.watcher = watcher as Watcher<Message>;
    stream.shown = null;
    void this.deliver(name);
    return () => (stream.watcher = undefined);
  }

  private stream(name: string): Stream {
    if (!this.streams.has(name)) this.streams.set(name, { newest: null, unacknowledged: 0 });
    return this.streams.get(name)!;
  }

  private receive(message: Message): void {
    message.takenMs = performance.now() - message.age_ms;
    if ("job_id" in message && message.job_id !== this.jobId) this.beginJob(message.job_id);
    if (message.stream === "samples") this.trace.add(message);
    const stream = this.stream(message.stream);
    stream.newest = message;
    stream.unacknowledged += 1;
    void this.deliver(message.stream);
  }

  private beginJob(jobId: string): void {
    this.jobId = jobId;
    this.trace.clear();
    for (const [name, stream] of this.streams) {
      if (!stream.newest || !("job_id" in stream.newest)) continue;
      stream.newest = null;
      void this.deliver(name);
    }
  }

  private async deliver(name: string): Promise<void> {
    const stream = this.stream(name);
    if (stream.busy) return;
    stream.busy = true;
    while (stream.watcher && (stream.shown !== stream.newest || stream.unacknowledged > 0)) {
      const { socket } = this;
      let owed = stream.unacknowledged;
      stream.unacknowledged = 0;
      stream.shown = stream.newest;
      await stream.watcher(stream.newest).catch(reportError);
      while (owed-- > 0 && socket?.readyState === WebSocket.OPEN) socket.send(encode({ ack: name }));
    }
    stream.busy = false;
  }
}

/** Never resolves while the tab is hidden, which pauses a stream that waits for it. */
export const nextPaint = () => new Promise(requestAnimationFrame);
export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
