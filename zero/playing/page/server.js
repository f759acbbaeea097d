// The backend of `zero play --web`.
start(async (route, question) => {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(question) };
  const answer = await fetch(`api/${route}`, question && post).catch(() => {
    throw new Error("No answer. Is `zero play --web` still running?");
  });
  const value = await answer.json().catch(() => ({ error: `The server failed: ${answer.status} ${answer.statusText}.` }));
  if (value.error) throw new Error(value.error);
  return value;
});
