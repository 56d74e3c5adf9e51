/** Input that cannot be used. The message names the cause, and `fix` the next step. */
export class InputError extends Error {
  override readonly name = "InputError";

  constructor(
    message: string,
    readonly fix: string,
  ) {
    super(message);
  }

  /** Says which of several files is meant. */
  about(file: string): InputError {
    return new InputError(`${file}: ${this.message}`, this.fix);
  }
}
