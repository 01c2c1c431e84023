FROM node:26-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm ci --omit=dev --ignore-scripts && chmod +x dist/cli/main.js

FROM node:26-slim
WORKDIR /app
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
# /data is for a volume. FANLINE_DATA_DIR must name it, so that nobody keeps data in a container by accident.
RUN ln -s /app/dist/cli/main.js /usr/local/bin/fanline && install -d -o node -g node -m 700 /data
ENV NODE_ENV=production FANLINE_HOST=0.0.0.0
# The user `node`, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 4100
HEALTHCHECK --interval=10s --start-period=60s CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.FANLINE_PORT || 4100}/readyz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["fanline"]
CMD ["serve"]
