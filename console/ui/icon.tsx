import type { VNode } from "preact";

/** Strokes on a grid of 16. */
const PATHS = {
  alert: "M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.1",
  back: "M10 3.5 5.5 8l4.5 4.5",
  check: "m3 8.5 3.2 3.2L13 4.5",
  close: "m4 4 8 8M12 4l-8 8",
  download: "M8 2v8M4.5 7 8 10.5 11.5 7M2.5 13.5h11",
  file: "M3.5 1.5H9l3.5 3.5v9.5h-9zM9 1.5V5h3.5",
  grid: "M2 2h4.5v4.5H2zM9.5 2H14v4.5H9.5zM2 9.5h4.5V14H2zM9.5 9.5H14V14H9.5z",
  info: "M8 1.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M8 7.5V11M8 5v.1",
  moon: "M13.5 9.5A6 6 0 0 1 6.5 2.5a6 6 0 1 0 7 7",
  next: "M6 3.5 10.5 8 6 12.5",
  play: "M4.5 2.5v11L13 8z",
  prompt: "m2.5 4 4 4-4 4M8.5 12.5h5",
  pulse: "M1.5 8H4l2-5 4 10 2-5h2.5",
  refresh: "M13.5 8a5.5 5.5 0 1 1-1.7-4M12.5 1.5v3h-3",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5 14 14",
  source: "M2.5 4c0 3 11 3 11 0s-11-3-11 0v8c0 3 11 3 11 0V4M2.5 8c0 3 11 3 11 0",
  split: "M6 1.5h4v4H6zM1.5 10.5h4v4h-4zM10.5 10.5h4v4h-4zM8 5.5V8M3.5 10.5V8h9v2.5",
  stop: "M8 1.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4",
  sun: "M8 5.2a2.8 2.8 0 1 0 0 5.6 2.8 2.8 0 0 0 0-5.6M8 1v1.5M8 13.5V15M1 8h1.5M13.5 8H15M3 3l1.1 1.1M11.9 11.9 13 13M3 13l1.1-1.1M11.9 4.1 13 3",
  table: "M2 3h12v10H2zM2 6.5h12M6.5 6.5V13",
} as const;

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { readonly name: IconName }): VNode => (
  <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
