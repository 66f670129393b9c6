"""Dates in the spellings that have one meaning. A time without a zone is UTC."""

from datetime import UTC, datetime, time, timedelta

from memd.core.deferred import deferred_pattern

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}
_LONGEST = 80
_WEEKDAY = deferred_pattern(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* ")
_CLOCK = deferred_pattern(
    r"(?:(?<=\d)t|(?<=[日号])|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap]m)?"
    r" ?(?:z|utc|gmt)?(?:([+-])(\d\d?):?(\d\d)?)?$"
)
_DAY = deferred_pattern(r"(\d+|[a-z]+)(?:st|nd|rd|th)?[-/., 年]+(\d+|[a-z]+)(?:st|nd|rd|th)?[-/., 月]+(\d+) ?[日号.]?")
_ISO = deferred_pattern(r"\d{4}-?\d\d-?\d\d(t\d\d.*)?")


class AmbiguousDateError(ValueError):
    """Day and month could be either way round."""


def read_moment(word: str, time_of_day: time) -> datetime:
    """In UTC and whole seconds, at `time_of_day` if `word`, in lower case, is only a date. Raises ValueError."""
    if len(word) > _LONGEST:
        raise ValueError
    if iso := _ISO.fullmatch(word):
        try:
            moment = datetime.fromisoformat(word.upper())
        except ValueError:
            moment = _spelled_out(word, time_of_day)
        if not iso[1]:
            moment = datetime.combine(moment, time_of_day)
    else:
        moment = _spelled_out(word, time_of_day)
    try:
        return moment.replace(microsecond=0, tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except OverflowError:
        raise ValueError from None


def write_moment(moment: datetime, time_of_day: time) -> str:
    moment = moment.astimezone(UTC).replace(microsecond=0, tzinfo=None)
    return moment.date().isoformat() if moment.time() == time_of_day else f"{moment.isoformat()}Z"


def _spelled_out(word: str, time_of_day: time) -> datetime:
    word = _WEEKDAY.sub("", " ".join(word.split()))
    if clock := _CLOCK.search(word):
        word = word[: clock.start()]
        hour, minute, second, half, sign, zone_hour, zone_minute = clock.groups("")
        hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
        zone = f"{sign}{zone_hour:0>2}:{zone_minute:0>2}" if sign else ""
        time_of_day = time.fromisoformat(f"{hours:02}:{minute}:{second:0>2}{zone}")
    day = _DAY.fullmatch(word)
    if not day:
        raise ValueError
    return datetime.combine(datetime.fromisoformat(_iso_day(*day.groups())), time_of_day)


def _iso_day(first: str, second: str, third: str) -> str:
    if len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif len(third) != 4:
        raise AmbiguousDateError
    elif first.isalpha() or (second.isdigit() and int(second) > 12):
        month, day, year = first, second, third
    elif second.isalpha() or int(first) > 12 or int(first) == int(second):
        day, month, year = first, second, third
    else:
        raise AmbiguousDateError
    return f"{year}-{_MONTH_NUMBERS.get(month, month):0>2}-{day:0>2}"


def age(span: timedelta) -> str:
    minutes = max(0, int(span.total_seconds() // 60))
    if minutes >= 2880:
        return f"{minutes // 1440} days"
    return f"{minutes // 60} hours" if minutes >= 120 else f"{minutes} min"
