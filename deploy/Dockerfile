# Build from the repository's root: docker build -f deploy/Dockerfile -t refloat:0.1.0 .
ARG NODE_IMAGE=node:22-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN node scripts/build.js

FROM ${NODE_IMAGE}
WORKDIR /app
COPY --from=build /src/package.json /src/LICENSE ./
COPY --from=build /src/bin bin
COPY --from=build /src/dist dist
# Refloat needs to write nothing, so the root can be read-only.
ENV NODE_DISABLE_COMPILE_CACHE=1
# A number, so that the kubelet can tell that it is not root.
USER 1000:1000
EXPOSE 7447
ENTRYPOINT ["node", "/app/bin/refloat.js"]
CMD ["serve", "--in-cluster", "--host", "0.0.0.0", "--port", "7447"]
