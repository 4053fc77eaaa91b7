// The server's API. A refusal becomes an Error that carries the options which would settle it.

export async function call(path, init) {
  const response = await fetch(path, init).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: response.statusText }));
  throw Object.assign(new Error(problem.detail), { options: problem.options ?? [] });
}

export const get = async (path) => (await call(path)).json();

export async function post(path, body) {
  const init = body instanceof FormData
    ? { body }
    : { body: JSON.stringify(body), headers: { "content-type": "application/json" } };
  return (await call(path, { method: "POST", ...init })).json();
}
