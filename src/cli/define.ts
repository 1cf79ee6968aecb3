import { type Command, InvalidArgumentError } from "commander";
import { print, type Result } from "./output.js";

/** Flags that every command takes. */
export interface CommonFlags {
  json?: boolean;
}

export interface FileFlags extends CommonFlags {
  file?: string;
}

/** A command's code, loaded only when it runs. It gets the command's arguments, then its flags. */
type Handler = (...input: never[]) => Promise<Result | undefined>;

export interface Definition {
  /** The name and the arguments, as in `prove <sequence...>`. */
  usage: string;
  summary: string;
  examples: string[];
  flags?: Flag[];
  load(): Promise<Handler>;
}

export interface Group {
  usage: string;
  summary: string;
  commands: Definition[];
}

export type Flag = [spelling: string, help: string, parse?: (text: string, previous: never) => unknown];

export const FILE: Flag = ["-f, --file <path>", "the chain (default: $COC_FILE, or chain.jsonl)"];

export const VAULT: Flag = ["--vault <dir>", "the vault (default: $COC_VAULT, or this folder)"];

export function wholeNumber(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number, 0 or more.");
}

export function positiveNumber(text: string): number {
  if (/^\d{1,9}(\.\d+)?$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("It must be a number above 0.");
}

/** For a flag that may be given several times. */
export const repeated = (text: string, previous: string[] = []): string[] => [...previous, text];

const examplesText = (examples: string[]): string => `\nExample:\n${examples.map((line) => `  ${line}`).join("\n")}`;

export function define(parent: Command, definition: Definition | Group): Command {
  const command = parent.command(definition.usage).description(definition.summary);
  if ("commands" in definition) {
    for (const child of definition.commands) define(command, child);
    return command.addHelpText(
      "after",
      examplesText(definition.commands.flatMap(({ examples }) => examples.slice(0, 1))),
    );
  }
  for (const [spelling, help, parse] of definition.flags ?? []) {
    if (parse) command.option(spelling, help, parse as (text: string, previous: unknown) => unknown);
    else command.option(spelling, help);
  }
  command.option("--json", "print one JSON object");
  return command.addHelpText("after", examplesText(definition.examples)).action(async () => {
    const flags = command.optsWithGlobals<CommonFlags>();
    const result = await (await definition.load())(...([...command.processedArgs, flags] as never[]));
    if (result) print(result, flags.json === true);
  });
}
