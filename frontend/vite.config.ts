import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: "../backend/pegwise/server/static",
    emptyOutDir: true,
    // All but the replay player and the 3-D view is one script, so a page that is open during an upgrade
    // can still stop a cell.
    chunkSizeWarningLimit: 1000,
    license: { fileName: "licenses.md" },
  },
});
