// What outlives a view. The browser's storage may be full or switched off, and nothing then fails.

/** @type {Map<string, string>} */
const inMemory = new Map();

/**
 * For every tab, and for later runs.
 * @param {string} key
 * @param {string} value
 */
export function remember(key, value) {
  try {
    localStorage.setItem(key, value);
  } catch {
    return;
  }
}

/** @param {string} key */
export function recall(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

/**
 * Until this tab is closed: through Back and a reload.
 * @param {string} key
 * @param {unknown} value
 */
export function keepInTab(key, value) {
  const text = JSON.stringify(value ?? null);
  inMemory.set(key, text);
  try {
    sessionStorage.setItem(`git-seance.${key}`, text);
  } catch {
    return;
  }
}

/** @param {string} key */
export function keptInTab(key) {
  try {
    return JSON.parse(inMemory.get(key) ?? sessionStorage.getItem(`git-seance.${key}`) ?? "null");
  } catch {
    return null;
  }
}

/**
 * Keeps what is typed in a form's named controls, and puts back what was kept.
 * @param {HTMLFormElement} form
 * @param {string} key
 * @returns {{forget: () => void}}
 */
export function keepDraft(form, key) {
  const controls = /** @type {NodeListOf<HTMLInputElement>} */ (
    form.querySelectorAll("[name]:not(button)")
  );
  /** @type {Draft} */
  const draft = keptInTab(key) ?? {};
  for (const control of controls) {
    const kept = draft[control.name];
    if (typeof kept === "boolean") control.checked = kept;
    else if (kept !== undefined && kept !== null) control.value = String(kept);
  }
  form.addEventListener("input", () => {
    const values = [...controls].map((it) => [
      it.name,
      it.type === "checkbox" ? it.checked : it.value,
    ]);
    keepInTab(key, Object.fromEntries(values));
  });
  return { forget: () => keepInTab(key, null) };
}
