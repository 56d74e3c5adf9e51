import { transferHandlers } from "comlink";
import { InputError } from "../base/input-error.ts";

/** Comlink keeps only an error's name, message and stack. This lets an InputError keep its `fix`. */
export function installErrorTransfer(): void {
  const standard = transferHandlers.get("throw");
  if (!standard || "keepsFix" in standard) return;
  const handler: typeof standard & { keepsFix: true } = {
    keepsFix: true,
    canHandle: (thrown): thrown is unknown => standard.canHandle(thrown),
    serialize(thrown) {
      const { value } = thrown as { value: unknown };
      return value instanceof InputError
        ? [{ message: value.message, fix: value.fix }, []]
        : standard.serialize(thrown);
    },
    deserialize(sent) {
      const { message, fix } = sent as Partial<InputError>;
      if (message && fix) throw new InputError(message, fix);
      return standard.deserialize(sent);
    },
  };
  transferHandlers.set("throw", handler);
}
