import { encode } from "@msgpack/msgpack";

const REPEAT_MS = 30;
const RECONNECT_MS = 1000;
const CONNECTING = "The jog controls are not connected.";

/** One of x, y, z and the turns about them, and its sign. */
export interface Way {
  axis: number;
  sign: 1 | -1;
}

/**
 * Hold-to-move. What is held is sent again and again, and expires in the worker, so whatever ends the
 * sending ends the motion. Once let go for any reason, a way must be pressed anew.
 */
export class JogLink {
  /** Why nothing can be sent, or null. */
  refusal: string | null = CONNECTING;
  private readonly held = new Map<string, Way>();
  private ticket: number | null = null;
  private socket?: WebSocket;

  /** Has the cell's jog controls, once they are free, until the returned function is called. */
  connect(cellId: string): () => void {
    const url = new URL(`/api/cells/${cellId}/jog`, location.origin.replace(/^http/, "ws"));
    const listening = new AbortController();
    const { signal } = listening;
    let retry: number | undefined;
    const open = () => {
      this.socket = new WebSocket(url);
      this.socket.addEventListener("message", () => (this.refusal = null), { signal });
      this.socket.addEventListener("close", closed, { signal });
    };
    const closed = (event: CloseEvent) => {
      this.refusal = event.reason || CONNECTING;
      this.held.clear();
      retry = setTimeout(open, RECONNECT_MS);
    };
    for (const name of ["blur", "pagehide", "visibilitychange", "contextmenu"])
      addEventListener(name, () => this.release(), { signal });
    const repeat = setInterval(() => this.held.size > 0 && this.send(), REPEAT_MS);
    open();
    return () => {
      this.release();
      listening.abort();
      clearInterval(repeat);
      clearTimeout(retry);
      this.socket?.close();
    };
  }

  /** The worker's newest ticket, or null while it takes no jogs. */
  answer(ticket: number | null): void {
    this.ticket = ticket;
    if (ticket === null) this.release();
  }

  /** `holder` names the pointer, key or stick. */
  press(holder: string, way: Way): void {
    if (this.refusal !== null || this.ticket === null) return;
    this.held.set(holder, way);
    this.send();
  }

  release(holder?: string): void {
    const before = this.held.size;
    if (holder === undefined) this.held.clear();
    else this.held.delete(holder);
    if (this.held.size < before) this.send();
  }

  finish(): void {
    this.held.clear();
    this.send(true);
  }

  private send(done = false): void {
    const axes = [0, 0, 0, 0, 0, 0];
    for (const { axis, sign } of this.held.values()) axes[axis]! += sign;
    if (this.socket?.readyState === WebSocket.OPEN)
      this.socket.send(encode({ axes: axes.map(Math.sign), ticket: this.ticket, done }));
  }
}
