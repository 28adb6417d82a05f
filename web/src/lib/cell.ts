import { useEffect, useState } from "preact/hooks";

/** A value that the whole page shares. */
export class Cell<T> {
  private readonly listeners = new Set<(value: T) => void>();

  constructor(public value: T) {}

  set(value: T) {
    this.value = value;
    for (const listener of [...this.listeners]) listener(value);
  }

  /** Gives the function that ends the subscription. */
  subscribe(listener: (value: T) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

/** A text that outlasts the tab, and that all tabs agree on. Empty when unset. */
export function storedCell(key: string): Cell<string> {
  const cell = new Cell(localStorage.getItem(key) ?? "");
  cell.subscribe((value) => localStorage.setItem(key, value));
  addEventListener("storage", (event) => {
    if (event.key === key) cell.set(event.newValue ?? "");
  });
  return cell;
}

export function useCell<T>(cell: Cell<T>): T {
  const [, setSeen] = useState(cell.value);
  useEffect(() => {
    setSeen(cell.value);
    return cell.subscribe(setSeen);
  }, [cell]);
  return cell.value;
}
