import { createTheme, type CSSVariablesResolver } from "@mantine/core";

/** Grey screens with one blue. Red and amber are kept for what needs a person. */
export const theme = createTheme({
  fontFamily: "'Inter Variable', system-ui, sans-serif",
  primaryColor: "steel",
  primaryShade: { light: 7, dark: 6 },
  defaultRadius: 6,
  cursorType: "pointer",
  respectReducedMotion: true,
  headings: {
    fontWeight: "600",
    sizes: { h1: { fontSize: "1.375rem" }, h2: { fontSize: "0.875rem" }, h3: { fontSize: "0.8125rem" } },
  },
  // prettier-ignore
  colors: {
    steel: ["#eef4fb", "#dce8f6", "#b9d0ec", "#93b7e2", "#74a3db", "#548bcd", "#3872ba", "#2a62a8", "#21508b", "#193e6d"],
    dark: ["#dfe3e8", "#b9c0c9", "#98a1ad", "#6d7683", "#363c45", "#2b3038", "#22262d", "#1a1d22", "#14171b", "#0e1013"],
  },
  components: {
    Badge: { defaultProps: { radius: "sm", variant: "light" } },
    Button: { styles: { root: { fontWeight: 560 } } },
    InputWrapper: { styles: { label: { fontWeight: 520 } } },
    Notification: { defaultProps: { closeButtonProps: { "aria-label": "Close" } } },
    SegmentedControl: { styles: { label: { fontWeight: 520 } } },
    Table: { defaultProps: { horizontalSpacing: "md", verticalSpacing: 10 } },
    Tooltip: {
      defaultProps: { multiline: true, maw: 280, events: { hover: true, focus: true, touch: true } },
    },
    // A modal would cover Stop, so the console has none: forms open in the page.
  },
});

/** Mantine's own secondary text is too pale to read on a shop floor. */
export const variables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    "--mantine-color-dimmed": "#5d6673",
    "--mantine-color-text": "#1b2027",
    "--mantine-color-error": "#c92a2a",
  },
  dark: { "--mantine-color-error": "#ff8787" },
});
