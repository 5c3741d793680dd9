/** Carries the players' asks for stops to the server, and the answers back: see ahead.py. */

/** @type {(name: string, value: object) => void} */
let post = () => {};

addEventListener("dl-ask", (event) => post("ask", /** @type {CustomEvent} */ (event).detail));

/** @param {{data: Uint8Array | null, setTriggerValue: typeof post}} component */
export default function ahead({ data, setTriggerValue }) {
  post = setTriggerValue;
  if (data) dispatchEvent(new CustomEvent("dl-stops", { detail: data }));
}
