import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { createDeployment } from "./support/fanline.ts";

test("a token that leaves its responses unread is refused more, until it lets them go", async () => {
  const deployment = await createDeployment();
  onTestFinished(deployment.stop);
  const { api, url } = await deployment.start();
  const [author] = await api.cast("author");
  const { id } = await author.post("/v1/posts", { text: "😀".repeat(10_000), data: { filler: "x".repeat(16_000) } });
  const guest = await api.user();
  const lookup = { posts: Array(100).fill(id) };
  const body = JSON.stringify(lookup);
  const request = `POST /v1/lookup HTTP/1.1\r\nhost: test\r\nauthorization: ${guest.headers.authorization}\r\ncontent-length: ${body.length}\r\n\r\n${body}`;

  const sockets = Array.from({ length: 30 }, () => connect(Number(new URL(url).port), "127.0.0.1"));
  for (const socket of sockets) socket.write(request);
  await Promise.all(sockets.map((socket) => once(socket, "readable")));
  expect(await guest.send("POST", "/v1/lookup", lookup)).toMatchObject({ status: 429, body: { code: "rate_limited" } });

  for (const socket of sockets) socket.destroy();
  await expect.poll(async () => (await guest.send("POST", "/v1/lookup", lookup)).status).toBe(200);
});

test("a stranger is answered without the body being awaited, on a route that exists or not", async () => {
  const deployment = await createDeployment();
  onTestFinished(deployment.stop);
  const { url } = await deployment.start();
  for (const [path, status] of [
    ["/v1/posts", 401],
    ["/nothing", 404],
    ["/healthz", 404],
  ]) {
    const socket = connect(Number(new URL(url).port), "127.0.0.1");
    socket.write(
      `POST ${path} HTTP/1.1\r\nhost: test\r\ncontent-type: application/json\r\ncontent-length: 1000000\r\n\r\n{`,
    );
    const [answer] = await once(socket, "data");
    socket.destroy();
    expect(String(answer)).toMatch(new RegExp(`^HTTP/1.1 ${status}.*x-request-id`, "s"));
  }
});
