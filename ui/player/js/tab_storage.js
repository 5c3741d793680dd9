/** What outlasts a reload of the tab, unless the app is in a frame that is denied its storage. */

/** @param {string} key */
export function fromTab(key) {
  try {
    return sessionStorage.getItem(key);
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {string} text
 */
export function toTab(key, text) {
  try {
    sessionStorage.setItem(key, text);
  } catch {}
}
