// Removes undefined properties from an object. The page's state leaves out the fields that have no value, so
// that spreading one state over another does not erase fields, and equal states have equal keys.

/** Returns a copy of an object without the properties whose value is undefined. */
export function withoutUndefined<Value extends object>(object: Value): Value {
  const definedEntries = Object.entries(object).filter(([, value]) => value !== undefined);
  return Object.fromEntries(definedEntries) as Value;
}
