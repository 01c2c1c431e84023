/** A step of the build. */
import { saveTemplate } from "./template.js";

await saveTemplate();
