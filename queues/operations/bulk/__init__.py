"""Bulk actions: select, confirm, then run in steps. Each module in `kinds` declares what can be done."""
