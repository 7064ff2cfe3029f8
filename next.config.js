/** @type {import("next").NextConfig} */
const config = {
  output: "standalone",
  outputFileTracingRoot: import.meta.dirname,
  turbopack: { root: import.meta.dirname },
  // The server opens files that the user names, which makes the tracer take in the whole checkout.
  outputFileTracingExcludes: {
    "*": [
      "node_modules/sharp/**",
      "node_modules/@img/**",
      "{app,bin,components,demo,deploy,dist,docs,e2e,lib,scripts,test-results}/**",
    ],
  },
  images: { unoptimized: true },
  poweredByHeader: false,
  // `npm run typecheck` does this.
  typescript: { ignoreBuildErrors: true },
  experimental: { proxyClientMaxBodySize: "12mb" },
};

export default config;
