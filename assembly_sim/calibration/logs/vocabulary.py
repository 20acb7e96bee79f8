"""The vocabulary says what the words in an export mean: its codes, its texts and its statuses."""

import re
from functools import lru_cache
from typing import Literal

from assembly_sim.calibration.logs.history import Meaning
from assembly_sim.calibration.logs.options import MEANINGS, LogOptions, pairs_in
from assembly_sim.io.tables.table import Column
from assembly_sim.io.tables.titles import is_titled, mentions, words

EMPTY = "empty"
"""The name of an empty cell in a key."""
SPELLINGS = {
    Meaning.FAILURE: "1, true, yes, y, x, f, failure, failed, fail, fault, breakdown, corrective, "
    "cm, emergency, em, repair, unplanned, ausfall, störung, "
    "instandsetzung, reparatur, correctif, curatif, panne",
    Meaning.SERVICE: "preventive, preventative, pm, service, serviced, planned, scheduled, "
    "wartung, ppm, préventif, preventif",
    Meaning.OVERHAUL: "overhaul",
    Meaning.RUNNING: "0, false, no, n, c, s, censored, right censored, suspended, suspension, "
    "running, end",
    Meaning.STOP: "short stop, minor stop, micro stop, microstop, jam",
    Meaning.ROUTINE: "routine, inspection, insp, calibration, cal, cleaning, lubrication, lube, "
    "inspektion",
    Meaning.IGNORED: "changeover",
}
"""The codes that are understood without a question."""
YES, NO = ("1", "true", "yes", "y", "x"), ("0", "false", "no", "n")
CENSORED = ("censor", "suspen")

RENEWAL = "renewal"
_TOPICS = {
    "waiting": r"wait|starv|shortage|no (oper|mater|order|part|staff|work)|changeover|set ?up\b"
    r"|lunch|meeting|idle|duplicate|false alarm|rüst|warte[nz]|pause",
    "failure": r"brok|break ?down|fault|fail|crash|down\b|trip\b|repair|correct|stör|defe[ck]t",
    RENEWAL: r"replac|remplac|renew|chang|exchang|swap|rebuil|overhaul|\w*wechsel|\w*tausch"
    r"|erneuer",
    "lubrication": r"lub|greas|oil\b|oiling|top up|\w*schmier|graiss|engras",
    "inspection": r"insp|check|test(s|ing)?\b|statutory|calibr|audit|rounds?\b|route\b|walk"
    r"|thermogr|vibration|\w*prüf|\w*kontroll|contr[oô]le?\b|rundgang|ronde|vérif",
    "cleaning": r"clean|wash\b|\w*reinig|nettoy|limpi",
    "project": r"modif|capex|project|improv|upgrade|umbau",
    "service": r"pm\b|pr[eé]vent|planned|schedul|servic|maint|upkeep|wartung",
}
"""The beginnings of the words that show each topic. The first topic that a text shows counts."""
_PATTERNS = {topic: re.compile(rf"\b(?:{stems})") for topic, stems in _TOPICS.items()}
BY_TOPIC = dict.fromkeys(_TOPICS, Meaning.ROUTINE) | dict.fromkeys(
    (RENEWAL, "service"), Meaning.SERVICE
)
BY_TOPIC |= {"waiting": Meaning.IGNORED, "failure": Meaning.FAILURE}

Status = Literal["cancelled", "done", "open"]
STATUSES: dict[Status, str] = {
    "cancelled": "can, cancelled, canceled, rejected, deleted, void, duplicate, skipped, missed, "
    "storniert, annulé",
    "done": "done, complete, completed, finished, closed, close, comp, histedit, confirmed, "
    "executed, performed, resolved, technically completed, erledigt, abgeschlossen, "
    "closed completed, terminé, clôturé",
    "open": "open, new, created, requested, approved, released, planned, scheduled, assigned, "
    "due, overdue, pending, waiting, on hold, deferred, postponed, in progress, started, "
    "not started, not done, not completed, incomplete, draft, backlog, wappr, appr, wsch, "
    "wmatl, wpcond, inprg, offen, geplant, überfällig, in arbeit, "
    "work in progress, en cours, ouvert, planifié",
}
SAP_STATUSES: list[tuple[Status, str]] = [
    ("done", "cnf rück"),  # which archiving leaves in place when it adds its deletion flag
    ("cancelled", "dlfl dlt ncmp lövm"),
    ("done", "teco clsd noco tabg abgs mmab"),
    ("open", "crtd rel pcnf osno nopr erof frei trüc mofn miar"),
]
"""SAP lists several statuses at once, as in `REL CNF PRC`. The first of these entries counts."""
_STATUSES = {word: status for status, text in STATUSES.items() for word in text.split(", ")}
_SPELLINGS = {word: meaning for meaning, text in SPELLINGS.items() for word in text.split(", ")}


@lru_cache(10_000)
def code_of(cell: str) -> str:
    """Return a cell in the form in which codes are compared, which can be typed in any shell."""
    try:
        return f"{float(cell.replace(',', '.')):.15g}"
    except ValueError:
        mark = cell if re.fullmatch(r"[+*>?]+", cell) else EMPTY
        return words(cell).removesuffix(" maintenance") or mark


def codes_in(column: Column) -> set[str]:
    return set(map(code_of, set(column.cells)))


def is_flag(column: Column) -> bool:
    """Tell whether the column holds yes and no, or ticks and blanks."""
    codes = codes_in(column) if len(set(column.cells)) < 20 else set()
    return len(codes) > 1 and codes <= {EMPTY, *YES, *NO}


def known_meanings(column: Column, options: LogOptions) -> dict[str, Meaning]:
    """Return what the usual codes mean in this column. Its title may reverse yes and no.

    Where the user has named the failures, no other code is one, and a bare letter says nothing.
    """
    codes = codes_in(column)
    if options.failure:
        vague = {code for code in _SPELLINGS if len(code) == 1 or code in NO}
        sure = {code: _SPELLINGS[code] for code in _SPELLINGS.keys() - vague}
        return {code: meaning for code, meaning in sure.items() if meaning is not Meaning.FAILURE}
    if "-1" in codes:
        return {"-1": Meaning.FAILURE, "1": Meaning.SERVICE, "0": Meaning.RUNNING}
    if is_titled(column.title, "not failed") or mentions(column.title, CENSORED):
        yes = Meaning.RUNNING if mentions(column.title, CENSORED) else Meaning.SERVICE
        unticked = [EMPTY] if codes <= {EMPTY, "x"} else []
        no = dict.fromkeys([*NO, *unticked], Meaning.FAILURE)
        return _SPELLINGS | dict.fromkeys(YES, yes) | no
    return _SPELLINGS


def stated_meanings(options: LogOptions) -> dict[tuple[str, ...], Meaning]:
    """Return what the user has said of groups, each under the codes in its name."""
    stated: dict[tuple[str, ...], Meaning] = {}
    for key in ("preventive", "overhaul", "failure"):
        stated |= {(code_of(code),): MEANINGS[key] for code in getattr(options, key)}
    for name, word in pairs_in(options.codes):
        stated[code_of(name),] = MEANINGS[word.lower()]  # a single code may hold a slash
        stated[tuple(map(code_of, name.split("/")))] = MEANINGS[word.lower()]
    return stated


def meanings_in(column: Column, options: LogOptions) -> dict[str, Meaning]:
    """Return the meanings of those of the column's codes that are known or have been stated."""
    stated = {codes[0]: meaning for codes, meaning in stated_meanings(options).items()}
    meanings = known_meanings(column, options) | stated
    return {code: meanings[code] for code in codes_in(column) if code in meanings}


@lru_cache(10_000)
def topic_of(text: str) -> str:
    """Return the kind of work that a text speaks of, or "" if its words do not tell."""
    plain = words(text)
    return next((topic for topic, pattern in _PATTERNS.items() if pattern.search(plain)), "")


def status_of(cell: str, options: LogOptions) -> Status | None:
    """Return what a cell says of its order, or None if that is not known."""
    text = words(cell) or EMPTY
    if text in map(words, options.not_done):
        return "cancelled" if _STATUSES.get(text) == "cancelled" else "open"
    if text in map(words, options.done):
        return "done"
    if re.fullmatch(r"\w{3,4}( \w{3,4})*", text):
        for status, codes in SAP_STATUSES:
            if set(text.split()) & set(codes.split()):
                return status
    return _STATUSES.get(text)
