// Loaded before every Node program that the tests start.
import { registerHooks } from "node:module";
import { Server } from "node:net";

// Several sample servers bind every interface and have no option to do otherwise.
const listen = Server.prototype.listen;
Server.prototype.listen = function (target, ...rest) {
  const options = typeof target === "object" ? target : { port: Number(target) };
  const callback = rest.filter((arg) => typeof arg === "function");
  return listen.call(this, { ...options, host: "127.0.0.1" }, ...callback);
};

// Our scripts sit beside their tests, and the packages are in .tools.
const tools = new URL("../../.tools/package.json", import.meta.url).href;
registerHooks({
  resolve(specifier, context, next) {
    const ours = context.parentURL && !context.parentURL.includes("/node_modules/");
    return next(specifier, ours && /^[@\w]/.test(specifier) ? { ...context, parentURL: tools } : context);
  },
});
