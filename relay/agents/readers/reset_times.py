"""Read when a usage limit lifts from the sentence in which a tool says so."""

import re
import time
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_SECONDS_IN = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_AMOUNT = r"(\d{1,9}(?:\.\d{1,12})?) ?(ms|d|h|m|s)[a-z]{0,6}"
# "reset after 3h0m0s", "try again in 2 days 4 hours"
_DURATION = rf"(?:resets?|try again|retry) (?:after|in) (?P<amounts>(?:{_AMOUNT}[, ]{{0,2}})+)"
# "resets 9:10am (America/Chicago)", "resets Jan 3 at 9am", "try again at Jan 3rd, 2027 2:30 PM",
# "resets Mon 12:00am"
_CLOCK_TIME = (
    r"(?:resets?|try again)(?: at| on)? "
    rf"(?:(?P<weekday>{'|'.join(_WEEKDAYS)})[a-z]*,? (?:at )?)?"
    rf"(?:(?P<month>{'|'.join(_MONTHS)})[a-z]* (?P<day>\d\d?)(?:st|nd|rd|th)?,? "
    r"(?:(?P<year>\d{4}),? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))?\s?(?P<half>[ap])m"
    r"(?: \((?P<zone>[\w/+-]{1,60})\))?"
)


def reset_time(message: str, when: float | None = None) -> float | None:
    """Return when a limit lifts, by a message written at `when`; None if it does not say."""
    if when is None:
        when = time.time()
    if duration := re.search(_DURATION, message, re.IGNORECASE):
        amounts = re.findall(_AMOUNT, duration["amounts"].lower())
        return when + sum(float(amount) * _SECONDS_IN[unit] for amount, unit in amounts)
    if clock := re.search(_CLOCK_TIME, message, re.IGNORECASE):
        try:
            return _next_occurrence(clock, when).timestamp()
        except (ValueError, KeyError, OSError, OverflowError):
            return None  # No such date, or a zone that this machine does not know.
    return None


def _next_occurrence(clock: re.Match[str], when: float) -> datetime:
    zone: tzinfo | None = None  # Local time.
    if clock["zone"]:
        zone = ZoneInfo(clock["zone"])
    # Tools leave out the seconds, so a time within this very minute is today's.
    now = datetime.fromtimestamp(when, zone).replace(second=0, microsecond=0)
    hour = int(clock["hour"]) % 12
    if clock["half"].lower() == "p":
        hour += 12
    moment = now.replace(hour=hour, minute=int(clock["minute"] or 0))
    if clock["weekday"] and not clock["month"]:
        moment += timedelta(days=(_WEEKDAYS.index(clock["weekday"].lower()) - now.weekday()) % 7)
        return moment if moment >= now else moment + timedelta(weeks=1)
    if not clock["month"]:
        return moment if moment >= now else moment + timedelta(days=1)

    month, day = _MONTHS.index(clock["month"].lower()) + 1, int(clock["day"])
    year = now.year
    if clock["year"]:
        year = int(clock["year"])
    elif month < now.month:
        year += 1
    return moment.replace(year=year, month=month, day=day)


def timestamp(text: str) -> float | None:
    """A record's time, such as 2026-12-25T11:29:47.702Z, in seconds since 1970."""
    try:
        return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
