// The statuses of a refusal that the page acts on.

export const STATUS = {
  /** Ours: no reply came. */
  unreachable: 0,
  unauthorised: 401,
  forbidden: 403,
  notFound: 404,
  conflict: 409,
  tooLarge: 422,
  tooMany: 429,
};

/**
 * Whether the same request could succeed later, with nothing changed on the page.
 * @param {Problem} problem
 */
export function mayPass({ status = NaN }) {
  const passing = [STATUS.unreachable, STATUS.unauthorised, STATUS.tooMany];
  // Above 500, something that the server depends on is busy or down.
  return passing.includes(status) || status > 500;
}
