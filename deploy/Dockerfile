# Build from the repository's root: docker build -f deploy/Dockerfile -t refloat:0.1.0 .
ARG NODE_IMAGE=node:22-slim
# Any image that holds a static Helm at /usr/bin/helm. This is the one that k3s and RKE2 run their Jobs with.
ARG HELM_IMAGE=rancher/klipper-helm:v0.13.3-build20260727

FROM ${HELM_IMAGE} AS helm

FROM ${NODE_IMAGE} AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN node scripts/build.js

FROM ${NODE_IMAGE}
WORKDIR /app
COPY --from=helm /usr/bin/helm /usr/local/bin/helm
COPY --from=build /src/package.json /src/LICENSE ./
COPY --from=build /src/bin bin
# With THIRD-PARTY-LICENSES, which the build writes.
COPY --from=build /src/dist dist
# Refloat writes only under /tmp, for a rehearsal, so the root can be read-only.
ENV NODE_DISABLE_COMPILE_CACHE=1
# A number, so that the kubelet can tell that it is not root.
USER 1000:1000
EXPOSE 7447
ENTRYPOINT ["node", "/app/bin/refloat.js"]
CMD ["serve", "--in-cluster", "--host", "0.0.0.0", "--port", "7447"]
