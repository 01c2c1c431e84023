import { type Command, Option } from "commander";
import { flagOf, SETTINGS, type SettingOptions, variableOf } from "../core/settings.js";

/** Gives a command a flag for each setting. */
export function withSettings(command: Command): Command {
  for (const [name, { help, fallback }] of Object.entries(SETTINGS)) {
    const byDefault = String(fallback ?? "") ? `; default ${fallback}` : "";
    command.addOption(
      new Option(`${flagOf(name)} <value>`, `${help} (${variableOf(name)}${byDefault})`).helpGroup("Settings:"),
    );
  }
  return command;
}

/** Picks the settings out of a command's flags. */
export function settingsIn(flags: object): SettingOptions {
  return Object.fromEntries(Object.entries(flags).filter(([name]) => Object.hasOwn(SETTINGS, name)));
}
