import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Takes a file that is dropped anywhere in the window, while `onFile` is set. Says whether one is over it. */
export function useFileDrop(onFile: ((file: File) => unknown) | undefined): boolean {
  const [isOver, setOver] = useState(false);
  const latest = useRef(onFile);
  latest.current = onFile;
  useLayoutEffect(() => {
    const stop = new AbortController();
    const follow = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      // Otherwise the browser would leave the page for the file.
      event.preventDefault();
      setOver(event.type === "dragover" && latest.current !== undefined);
      const [file] = event.dataTransfer.files;
      if (event.type === "drop" && file) latest.current?.(file);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, follow, stop);
    return () => stop.abort();
  }, []);
  return isOver;
}
