import { debugContract } from "./contract/index.js";
import { DOS } from "./platforms.js";

debugContract({
  platform: DOS,
  launch: (session, program, options) => session.call("launch", { program, ...options }),
});
