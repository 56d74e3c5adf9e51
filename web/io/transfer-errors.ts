// Lets an InputError (an error that is shown to the user, with advice in its member `fix`) cross from one
// thread to another with its class and that advice. Comlink, the library through which Sightline calls its
// workers, otherwise keeps only an error's name, message and stack.

import { transferHandlers } from "comlink";
import { InputError } from "../base/input-error.ts";

/**
 * Wraps Comlink's handler for thrown values. The calling thread and the worker must each call this function,
 * and a second call does nothing.
 */
export function installErrorTransfer(): void {
  const standard = transferHandlers.get("throw");
  // The property `keepsFix` only marks the handler below, so that it is not wrapped a second time.
  if (!standard || "keepsFix" in standard) return;
  const handler: typeof standard & { keepsFix: true } = {
    keepsFix: true,
    canHandle: (thrown): thrown is unknown => standard.canHandle(thrown),
    serialize(thrown) {
      // Comlink wraps what was thrown in `value`, and wants back the data to send and a list of objects to
      // transfer.
      const { value } = thrown as { value: unknown };
      return value instanceof InputError
        ? [{ message: value.message, fix: value.fix }, []]
        : standard.serialize(thrown);
    },
    // Like Comlink's own `deserialize`, this method throws the error, so that the call rejects.
    deserialize(sent) {
      const { message, fix } = sent as Partial<InputError>;
      if (message && fix) throw new InputError(message, fix);
      return standard.deserialize(sent);
    },
  };
  transferHandlers.set("throw", handler);
}
