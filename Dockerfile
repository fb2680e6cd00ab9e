# The streamconnect command as an image. docs/deployment.md says how to run it.
FROM node:26-slim AS build
WORKDIR /build
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
WORKDIR /app
COPY --from=build /build/package.json /build/LICENSE /build/NOTICE ./
COPY --from=build /build/node_modules node_modules
COPY --from=build /build/ontologies ontologies
COPY --from=build /build/dist dist
RUN ln -s /app/dist/src/cli/main.js /usr/local/bin/streamconnect

# A volume that is mounted here takes this user as its owner, so a state folder can go in it.
USER node
WORKDIR /home/node
ENTRYPOINT ["streamconnect"]
CMD ["help"]
