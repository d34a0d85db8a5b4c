// What every page of `bayeslabs mark` does.

export const root = document.getElementById("home").pathname;

export const OFFLINE = "Not saved: bayeslabs mark has stopped. Start it again.";

/** Post, and throw an Error that says why if it was not taken. */
export async function post(address, options) {
  const response = await fetch(address, { method: "POST", keepalive: true, ...options }).catch(() => {
    throw new Error(OFFLINE);
  });
  if (response.ok || response.type === "opaqueredirect") return response;
  const said = await response.json().catch(() => ({ error: OFFLINE }));
  throw Object.assign(new Error(said.error), { overtaken: response.status === 409 });
}

// Whoever leaves this tab may be on their way to upload the gradebook.
document.addEventListener("visibilitychange", () => {
  if (document.hidden) navigator.sendBeacon(`${root}leave`);
});

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  try {
    await post(form.getAttribute("action"), { body, redirect: "manual" });
    location.reload();
  } catch (error) {
    form.querySelector(".error").textContent = error.message;
  }
});
