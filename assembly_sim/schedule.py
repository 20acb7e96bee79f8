"""`python -m assembly_sim.schedule run=DIR state=FILE days=14`: list the coming work orders."""

import sys

from omegaconf import DictConfig

from assembly_sim.cli.app import launch, run_folder, validated
from assembly_sim.cli.arguments import with_policy_aside, with_typed_policy
from assembly_sim.support.screen import say


def main(cfg: DictConfig) -> None:
    """Print the work orders, and write them as tables, a calendar and a page."""
    from assembly_sim.cli.asking import ask_at_terminal
    from assembly_sim.operations.work_orders import files
    from assembly_sim.operations.work_orders.orders import NOT_IN_TIME
    from assembly_sim.reports.pages.console import print_table
    from assembly_sim.workflows import schedule as workflow
    from assembly_sim.workflows.schedule import ScheduleSettings

    keys = with_typed_policy(cfg)
    keys["columns"] = dict(keys["columns"])
    settings = validated(ScheduleSettings, keys)
    folder = run_folder()
    schedule = workflow.schedule(settings, folder, ask_at_terminal, progress=True)
    late_notes = [note for note in schedule["notes"] if note.startswith(NOT_IN_TIME)]
    other_notes = [note for note in schedule["notes"] if note not in late_notes]
    say(files.summary(schedule), *late_notes)
    for table in files.terminal_tables(schedule):
        print_table(table)

    remarks = []
    if not schedule["jobs"]:
        remarks.append("No job falls due in this time.")
    moved = sum(task["station"] != task["home"] for task in schedule["assignment"])
    if moved or schedule["cards"]:
        remarks.append(
            f"The page has the task plan: {moved} task(s) away from home, and "
            f"{len(schedule['cards'])} card(s)."
        )
    remarks.append(files.review_summary(schedule))
    remarks += sorted(other_notes, key=lambda note: note.startswith("Warning"))
    for remark in filter(None, remarks):
        say(remark)
    say(f"To print: {folder / 'schedule.html'}")
    say("Beside it: schedule.csv, schedule.xlsx, schedule.ics")


if __name__ == "__main__":
    sys.argv[1:] = with_policy_aside(sys.argv[1:])
    launch("schedule", main)
