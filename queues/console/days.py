from datetime import date, datetime, time, timedelta

from django.utils import timezone

DAY = timedelta(days=1)


def start_of(day: date | None) -> datetime | None:
    """Midnight in the user's zone."""
    return timezone.make_aware(datetime.combine(day, time())) if day else None


def end_of(day: date | None) -> datetime | None:
    return start_of(min(day, date.max - DAY) + DAY) if day else None
