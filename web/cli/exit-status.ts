// The exit statuses of the command line other than 0. Scripts rely on them, and the help lists them.

export const ExitStatus = {
  /** The input cannot be used, or Sightline has met a bug of its own. */
  FAILURE: 1,
  /** The arguments or options are wrong. */
  WRONG_CALL: 2,
  /** `diff --fail-above` found a regression. */
  REGRESSION: 3,
  /** `diff --fail-above` cannot tell, because a capture is incomplete. */
  UNDECIDED: 4,
};
