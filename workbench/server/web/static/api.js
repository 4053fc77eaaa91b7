// The server's API. A refusal becomes an Error with the server's own words.

export async function call(path, init) {
  const response = await fetch(path, init).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: response.statusText }));
  throw new Error(problem.detail);
}

export const get = async (path) => (await call(path)).json();

export const send = (method, path, body, headers) =>
  call(path, { method, body: JSON.stringify(body), headers: { "content-type": "application/json", ...headers } });

export async function upload(content, name) {
  const body = new FormData();
  body.append("file", content, name);
  return (await call("api/files", { method: "POST", body })).json();
}

/** Run an analyser and return its result's id. `follow` hears of its job, and returns false to cancel it. */
export async function analyse(name, body, { keep = false, follow = () => true } = {}) {
  const prefer = "respond-async, wait=0.7, return=minimal";
  const response = await send("POST", `api/analysers/${name}?keep=${keep}`, body, { prefer });
  let job = await response.json();
  if (response.status !== 202) return job.id;
  const path = `api/jobs/${job.id}`;
  const leave = () => keep || fetch(path, { method: "DELETE", keepalive: true });
  addEventListener("pagehide", leave);
  try {
    while (job.status === "running") {
      const wanted = follow(job);
      if (wanted) await new Promise((resume) => setTimeout(resume, 200));
      job = await (await call(path, { method: wanted ? "GET" : "DELETE" })).json();
    }
  } finally {
    removeEventListener("pagehide", leave);
  }
  if (job.status === "failed") throw new Error(job.detail);
  return job.result_id;
}
