"""`python -m assembly_sim.schedule run=DIR state=FILE days=14`: the coming work orders."""

import sys

from omegaconf import DictConfig

from assembly_sim.cli.app import launch, run_folder, validated
from assembly_sim.cli.arguments import with_policy, with_policy_aside
from assembly_sim.support.screen import say


def main(cfg: DictConfig) -> None:
    """Prints the list, and writes it as a CSV, a calendar and a page."""
    from assembly_sim.cli.asking import ask_at_terminal
    from assembly_sim.operations.work_orders import rows
    from assembly_sim.operations.work_orders.wording import NOT_IN_TIME
    from assembly_sim.reports.pages.console import print_table
    from assembly_sim.workflows import schedule as workflow
    from assembly_sim.workflows.schedule import ScheduleSettings

    given = with_policy(cfg)
    given["columns"] = dict(given["columns"])
    settings = validated(ScheduleSettings, given)
    folder = run_folder()
    schedule, saved = workflow.schedule(settings, folder, ask_at_terminal, progress=True)
    late = [note for note in schedule["notes"] if note.startswith(NOT_IN_TIME)]
    others = [note for note in schedule["notes"] if note not in late]
    say(rows.summary(schedule), *late)
    for table in filter(None, (rows.dated_rows(schedule), rows.condition_rows(schedule))):
        print_table(table)
    moved = sum(one["station"] != one["home"] for one in schedule["assignment"])
    tasks = (
        f"The page has the task plan: {moved} task(s) away from home, and "
        f"{len(schedule['cards'])} card(s)."
    )
    said = (
        "No job falls due in this time." * (not schedule["jobs"]),
        tasks * bool(moved or schedule["cards"]),
        rows.review_summary(schedule),
        *sorted(others, key=lambda note: note.startswith("Warning")),
    )
    for text in filter(None, said):
        say(text)
    say(*saved, f"To print: {folder / 'schedule.html'}")
    say("Beside it: schedule.csv, schedule.xlsx, schedule.ics")


if __name__ == "__main__":
    sys.argv[1:] = with_policy_aside(sys.argv[1:])
    launch("schedule", main)
