const KEY = "sharedworld.theme";
const THEMES = { system: "System theme", light: "Light theme", dark: "Dark theme" };

const chosen = () => localStorage.getItem(KEY) ?? "system";

export function applyTheme(): void {
  document.documentElement.dataset.theme = chosen();
}

export function ThemeChoice() {
  const choose = (theme: string) => {
    localStorage.setItem(KEY, theme);
    applyTheme();
  };
  return (
    <select
      aria-label="Theme"
      value={chosen()}
      onChange={(event) => choose(event.currentTarget.value)}
    >
      {Object.entries(THEMES).map(([theme, label]) => (
        <option key={theme} value={theme}>
          {label}
        </option>
      ))}
    </select>
  );
}
