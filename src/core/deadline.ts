/** Rejects with what `late` gives, unless `work` settles in time. The work itself goes on. */
export async function withDeadline<Result>(work: Promise<Result>, ms: number, late: () => Error): Promise<Result> {
  const deadline = Promise.withResolvers<never>();
  using _timer = setTimeout(() => deadline.reject(late()), ms);
  return await Promise.race([work, deadline.promise]);
}
