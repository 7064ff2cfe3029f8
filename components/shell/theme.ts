/** A cookie, so that the server can send the page in the right colours at once. */
export const THEME_COOKIE = "refloat-theme";

export function toggleTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  document.cookie = `${THEME_COOKIE}=${dataset.theme}; path=/; max-age=31536000; samesite=lax`;
}
