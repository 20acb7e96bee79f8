"""The console script: `assembly-sim COMMAND ...` runs `python -m assembly_sim.COMMAND ...`."""

import runpy
import sys
from importlib import metadata

from assembly_sim.support.errors import suggestion
from assembly_sim.support.screen import say

COMMANDS = {
    "balance": "give tasks to stations, and start a line file",
    "fit": "fit a line file to a maintenance export or to readings",
    "evaluate": "find the best rule, or score a policy",
    "train": "train the agents, and test them against the best rule",
    "improve": "find the bottleneck, the losses and the best remedies",
    "schedule": "list the coming work orders",
    "recommend": "say what to do now",
    "report": "write a run's page again",
    "solve": "find the exact optimum of a small line",
    "suite": "train a learner on the lines whose optimum is known",
    "export": "write a run's networks as ONNX files",
    "gradcheck": "check the agents' gradients",
    "schema": "print the JSON Schema of a line file",
}


def main() -> None:
    """Run the command that the first argument names, or print the usage or the version."""
    name = sys.argv.pop(1) if len(sys.argv) > 1 else "--help"
    if name == "schema":
        from assembly_sim.io.lines.schema import schema_text

        print(schema_text(), end="")
    elif name in COMMANDS:
        runpy.run_module(f"assembly_sim.{name}", run_name="__main__", alter_sys=True)
    elif name == "--version":
        say(metadata.version("assembly-sim"))
    elif name in ("-h", "--help"):
        listed = "\n".join(f"  {command:<10} {purpose}" for command, purpose in COMMANDS.items())
        say(f"Usage: assembly-sim COMMAND [KEY=VALUE ...]\n\n{listed}\n\nEach takes --help.")
    else:
        say(f"Error: unknown command {name!r:.40}. {suggestion(name, list(COMMANDS))}", error=True)
        sys.exit(2)


if __name__ == "__main__":
    main()
