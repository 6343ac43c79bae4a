from queues.triggers import BusinessError, trigger


@trigger("check-invoice")
def check_invoice(run):
    invoice = run.content
    run.progress(f"Checking {invoice['InvoiceId']}")
    if invoice["Vendor"] == "Offline":
        raise ConnectionError("The ledger at 10.0.0.7:8443 did not answer")
    if invoice["Amount"] <= 0:
        raise BusinessError(f"Invoice {invoice['InvoiceId']} has no amount")
    if not invoice["Currency"]:
        raise BusinessError(f"Invoice {invoice['InvoiceId']} names no currency")
    return {"posted": invoice["Amount"]}
