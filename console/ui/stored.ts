// What the page remembers. A browser may refuse storage or run out of it, and the page then only forgets.

export interface Stored {
  read(): string | undefined;
  write(value: string | undefined): void;
}

const stored = (area: "localStorage" | "sessionStorage", key: string): Stored => ({
  read() {
    try {
      return window[area].getItem(key) ?? undefined;
    } catch {
      return undefined;
    }
  },
  write(value) {
    try {
      window[area].removeItem(key);
      if (value !== undefined) window[area].setItem(key, value);
    } catch {}
  },
});

/** These two end with the tab. */
export const storedToken: Stored = stored("sessionStorage", "ferry.token");
export const storedDraft: Stored = stored("sessionStorage", "ferry.draft");

export const storedTheme: Stored = stored("localStorage", "ferry.theme");
