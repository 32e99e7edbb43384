import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: "../backend/pegwise/server/static",
    emptyOutDir: true,
    // One script, on purpose: a page that is open during an upgrade never asks for a chunk that is gone.
    chunkSizeWarningLimit: 1000,
    license: { fileName: "licenses.md" },
  },
});
