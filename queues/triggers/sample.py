"""The trigger of the sample batch."""

from datetime import date
from decimal import Decimal, InvalidOperation

from queues.triggers.registry import trigger
from queues.triggers.run import BusinessError, Run

NAME = "sample-check-invoice"
CURRENCIES = ("EUR", "GBP", "USD")


@trigger(NAME, timeout=10)
def check_invoice(run: Run) -> dict[str, str]:
    """Checks an invoice's supplier, currency, date and sums."""
    invoice = {name: str(value).strip() for name, value in run.content.items()}
    if not invoice.get("Supplier"):
        raise BusinessError("The supplier is missing.")
    if invoice.get("Currency") not in CURRENCIES:
        raise BusinessError(f"The currency must be one of {', '.join(CURRENCIES)}.")
    try:
        date.fromisoformat(invoice.get("Date", ""))
    except ValueError:
        raise BusinessError("The date is not a day of the calendar, written as YYYY-MM-DD.") from None
    net, tax, total = (_amount(invoice, column) for column in ("Net", "Tax", "Total"))
    if net + tax != total:
        raise BusinessError("Net and tax don't add up to the total.")
    return {"payable": f"{total} {invoice['Currency']}"}


def _amount(invoice: dict[str, str], column: str) -> Decimal:
    try:
        if (amount := Decimal(invoice.get(column, ""))) >= 0 and amount.is_finite():
            return amount
    except InvalidOperation:
        pass
    raise BusinessError(f"{column} must be an amount, such as 120.50.")
