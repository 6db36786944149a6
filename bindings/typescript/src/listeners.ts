// The game's listeners, by topic.

/** Removes the listener that it was returned for. */
export type Unsubscribe = () => void;

type Listener = (event: never) => unknown;

export class Listeners {
  /** An array is replaced and never changed, so a listener may add and remove listeners. */
  readonly #topics = new Map<string, readonly { listener: Listener }[]>();

  add(topic: string, listener: Listener): Unsubscribe {
    const entry = { listener };
    this.#topics.set(topic, [...(this.#topics.get(topic) ?? []), entry]);
    return () => {
      const others = this.#topics.get(topic)?.filter((other) => other !== entry) ?? [];
      if (others.length > 0) this.#topics.set(topic, others);
      else this.#topics.delete(topic);
    };
  }

  has(topic: string): boolean {
    return this.#topics.has(topic);
  }

  /** As with the page's own events, a listener that throws is reported and stops no other. */
  emit(topic: string, event: unknown): void {
    for (const { listener } of this.#topics.get(topic) ?? []) {
      try {
        listener(event as never);
      } catch (error) {
        reportError(error);
      }
    }
  }
}
