/** @type {import("next").NextConfig} */
const config = {
  output: "standalone",
  outputFileTracingRoot: import.meta.dirname,
  turbopack: { root: import.meta.dirname },
  outputFileTracingExcludes: { "*": ["node_modules/sharp/**", "node_modules/@img/**"] },
  images: { unoptimized: true },
  poweredByHeader: false,
  // `npm run dev` is to write nothing into the checkout, and to ask no server for advisories.
  agentRules: false,
  // `npm run typecheck` does this.
  typescript: { ignoreBuildErrors: true },
  experimental: {
    // The package carries no source maps, so none are made.
    turbopackSourceMaps: false,
    proxyClientMaxBodySize: "12mb",
    agentUpgrade: false,
    // A link that is clicked in an outage waits for the server. Otherwise the browser's error page replaces the last verdicts.
    useOffline: true,
  },
};

export default config;
