/** The limit for any server on Fastify: it answers every request with the page that it was started with. */
import Fastify from "fastify";

const page = Buffer.from(process.argv[2] as string);
const app = Fastify();
app.get("/v1/feed", (_request, reply) => void reply.type("application/json; charset=utf-8").send(page));
console.log(await app.listen({ host: "127.0.0.1", port: 0 }));
