// Loaded before every Node program that the tests start.
import { registerHooks } from "node:module";
import { Server } from "node:net";

// Several sample servers bind every interface and have no option to do otherwise.
// Giving listen a host would make it look that up first, and callers that read the port at once would find none.
const bind = Server.prototype._listen2;
Server.prototype._listen2 = function (address, port, family, ...rest) {
  const pipe = family === -1;
  return pipe ? bind.call(this, address, port, family, ...rest) : bind.call(this, "127.0.0.1", port, 4, ...rest);
};

// Our scripts sit beside their tests, and the packages are in .tools.
const tools = new URL("../../.tools/package.json", import.meta.url).href;
registerHooks({
  resolve(specifier, context, next) {
    const ours = context.parentURL && !context.parentURL.includes("/node_modules/");
    return next(specifier, ours && /^[@\w]/.test(specifier) ? { ...context, parentURL: tools } : context);
  },
});
