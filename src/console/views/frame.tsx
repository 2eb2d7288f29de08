import type { ComponentChildren } from "preact";
import { ThemeChoice } from "../parts/theme.tsx";
import { HOME } from "../paths.ts";
import { useSession } from "../session.ts";

interface Props {
  place?: ComponentChildren;
  nav?: ComponentChildren;
  children: ComponentChildren;
}

export function Frame({ place, nav, children }: Props) {
  const { member, signOut } = useSession();
  return (
    <div class={nav ? "frame with-nav" : "frame"}>
      <header class="top">
        <button type="button" class="skip" onClick={() => document.querySelector("h1")?.focus()}>
          Skip to the content
        </button>
        <a class="brand" href={HOME} aria-label="sharedworld: all worlds">
          <img src="/console/icon.svg" alt="" width={24} height={24} />
          <span>sharedworld</span>
        </a>
        {place}
        <button type="button" class="quiet account" popovertarget="account">
          <span class="clipped">{member?.name ?? "Tenant"}</span>
        </button>
        <div id="account" class="card" popover="auto">
          <div class="stack">
            <ThemeChoice />
            <button type="button" onClick={() => signOut()}>
              Sign out
            </button>
          </div>
        </div>
      </header>
      {nav}
      <main>{children}</main>
    </div>
  );
}
