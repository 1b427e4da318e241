// The Verify button. It stays hidden unless this runs, and the libraries load only on a click.

const panel = document.getElementById("verifier");
const button = panel.querySelector("button");
const outcome = document.getElementById("outcome");
const progress = document.getElementById("progress");
const steps = document.getElementById("steps");

async function fetched(path) {
  const response = await fetch(new URL(`../${path}`, import.meta.url), { cache: "no-cache" });
  if (!response.ok) throw new Error(`${path} answers with HTTP status ${response.status}`);
  return response.text();
}

/** All that the check needs. `shown` reads the page when it is called, at the check's end. */
async function gather() {
  const evidence = JSON.parse(document.getElementById("evidence").textContent);
  const leaves = [];
  for (const { index, path } of evidence.entries) {
    leaves.push({ text: await fetched(`entries/${index}.json`), path });
  }
  const trusted = JSON.parse(await fetched("assets/trusted.json"));
  const shown = () =>
    Array.from(document.querySelectorAll("[data-shown]"), (one) => [
      one.dataset.shown,
      one.textContent,
    ]);
  return { checkpoint: evidence.checkpoint, key: evidence.key, leaves, trusted, shown };
}

function list(text, result) {
  steps.append(
    Object.assign(document.createElement("li"), { textContent: text, className: result }),
  );
}

function conclude(text, result) {
  Object.assign(outcome, { textContent: text, className: result });
}

async function check(verifyRow, given) {
  try {
    for (const step of verifyRow(given)) {
      progress.textContent = step.working ?? "";
      if (step.passed) list(step.passed, "passed");
      await new Promise((resume) => setTimeout(resume));
    }
    conclude("Verified in this browser.", "passed");
  } catch (error) {
    list(error.message, "failed");
    conclude("Verification FAILED.", "failed");
  }
}

button.addEventListener("click", async () => {
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = "true";
  steps.replaceChildren();
  conclude("Checking…", "");
  try {
    const [{ verifyRow }, given] = await Promise.all([import("./verify.js"), gather()]);
    await check(verifyRow, given);
  } catch (error) {
    list(`${error.message}. Load the page again, or use the command below.`, "failed");
    conclude("Not checked.", "failed");
  }
  progress.textContent = "";
  button.ariaDisabled = "false";
});

panel.hidden = false;
