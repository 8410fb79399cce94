import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Icon } from "../ui/icon.js";
import { storedTheme } from "../ui/stored.js";

const PREFERS_DARK = matchMedia("(prefers-color-scheme: dark)");

function useSystemTheme(): string {
  const [isDark, setDark] = useState(PREFERS_DARK.matches);
  useLayoutEffect(() => {
    const follow = (): void => setDark(PREFERS_DARK.matches);
    PREFERS_DARK.addEventListener("change", follow);
    return () => PREFERS_DARK.removeEventListener("change", follow);
  }, []);
  return isDark ? "dark" : "light";
}

/** Choosing the system's own theme goes back to following the system. */
function ThemeSwitch(): VNode {
  const system = useSystemTheme();
  const [chosen, setChosen] = useState(storedTheme.read);
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = chosen ?? "";
  }, [chosen]);
  const other = (chosen ?? system) === "dark" ? "light" : "dark";
  const change = (): void => {
    const next = other === system ? undefined : other;
    storedTheme.write(next);
    setChosen(next);
  };
  const label = `Use the ${other} theme`;
  return (
    <button type="button" class="quiet" aria-label={label} title={label} onClick={change}>
      <Icon name={other === "dark" ? "moon" : "sun"} />
    </button>
  );
}

interface TopBarProps {
  readonly navigation?: ComponentChildren;
  readonly children?: ComponentChildren;
}

export const TopBar = ({ navigation, children }: TopBarProps): VNode => (
  <header class="top-bar">
    <span class="brand">
      <img src="icon.svg" alt="" width="24" height="24" />
      Ferry
    </span>
    {navigation}
    <div class="actions">
      {children}
      <ThemeSwitch />
    </div>
  </header>
);
