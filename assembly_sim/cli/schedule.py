"""What the schedule command prints."""

from assembly_sim.cli.asking import ask_at_terminal
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.operations.work_orders import rows
from assembly_sim.operations.work_orders.wording import NOT_IN_TIME
from assembly_sim.reports.pages.console import print_table
from assembly_sim.support.screen import say
from assembly_sim.workflows import schedule as workflow


def run_schedule(settings: workflow.ScheduleSettings, folder: RunFolder) -> None:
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
